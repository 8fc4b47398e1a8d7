//! Each module imports only from those above it in `src/lib.rs`.

#![cfg(not(target_arch = "wasm32"))]

use std::fs;
use std::path::Path;

fn code_of(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let text = if path.extension().is_some_and(|ending| ending == "rs") {
        fs::read_to_string(path).unwrap()
    } else {
        String::new()
    };
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

fn module(name: &str) -> String {
    let folder = Path::new("src").join(name);
    code_of(&if folder.is_dir() { folder } else { folder.with_extension("rs") })
}

fn imports(name: &str) -> Vec<String> {
    let code = module(name);
    code.split("crate::")
        .skip(1)
        .map(|path| path.chars().take_while(|letter| letter.is_alphanumeric()).collect())
        .collect()
}

#[test]
fn imports_go_one_way() {
    let root = fs::read_to_string("src/lib.rs").unwrap();
    let order: Vec<&str> = root
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(
        order,
        [
            "error",
            "dtype",
            "scalar",
            "tokens",
            "layout",
            "source",
            "writer",
            "plan",
            "gpu",
            "ops",
            "tensor",
            "reference",
            "js"
        ]
    );
    for (place, name) in order.iter().enumerate() {
        for import in imports(name) {
            assert!(import == "prelude" || order[..=place].contains(&import.as_str()), "{name} imports {import}");
        }
    }
}

#[test]
fn planning_names_no_gpu_and_the_reference_no_planning() {
    for name in ["error", "dtype", "scalar", "tokens", "layout", "source", "writer", "plan", "reference"] {
        assert!(!module(name).contains("wgpu::"), "{name} names wgpu");
    }
    assert!(
        imports("reference")
            .iter()
            .all(|import| !["layout", "writer", "plan", "gpu", "ops"].contains(&import.as_str()))
    );
}
