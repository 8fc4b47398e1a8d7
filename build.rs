//! Copies the shaders to `OUT_DIR` without comments or indentation, which users need not download.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=shaders");
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        let text = fs::read_to_string(entry.path())?;
        let code = text.lines().map(|line| line.split("//").next().unwrap_or("").trim());
        let kept: String = code.filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
        fs::write(Path::new(&out).join(entry.file_name()), kept)?;
    }
    Ok(())
}
