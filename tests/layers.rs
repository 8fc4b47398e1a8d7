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

fn modules() -> Vec<&'static str> {
    let lines = include_str!("../src/lib.rs").lines();
    lines.filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')).collect()
}

#[test]
fn imports_go_one_way() {
    let order = modules();
    assert_eq!(
        order,
        [
            "error",
            "dtype",
            "scalar",
            "texel",
            "limits",
            "tokens",
            "layout",
            "source",
            "wgsl",
            "recording",
            "kernels",
            "plan",
            "ops",
            "engine",
            "context",
            "tensor",
            "reference",
            "wasm"
        ]
    );
    for (place, name) in order.iter().enumerate() {
        for import in imports(name) {
            assert!(order[..=place].contains(&import.as_str()), "{name} imports {import}");
        }
    }
}

#[test]
fn nothing_before_the_engine_names_wgpu_and_the_reference_no_planning() {
    for name in modules().into_iter().take_while(|&name| name != "engine").chain(["reference"]) {
        assert!(!module(name).contains("wgpu"), "{name} names wgpu");
    }
    assert!(imports("reference").iter().all(|import| ["error", "dtype", "source"].contains(&import.as_str())));
}

#[test]
fn sources_and_operations_hold_no_wgsl() {
    for name in ["source", "plan", "ops"] {
        assert!(["bitcast", "vec2u", "vec4u", "select("].iter().all(|word| !module(name).contains(word)), "{name}");
    }
}
