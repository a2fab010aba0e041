//! Keeps the engine's modules free of circles.

use std::fs;
use std::path::Path;

/// Each imports only those before it. docs/architecture.md shows the same order.
const MODULES: &str = "patterns schema record store script turn hook session summary values calls agents files \
    evidence task incidents approvals watches stops outcomes rules observe pipeline";

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn a_module_imports_only_those_below_it() {
    let modules: Vec<_> = MODULES.split_whitespace().collect();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "lib" {
            continue;
        }
        let own = modules.iter().position(|known| *known == name).expect(name);
        let text = source(&path);
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for rest in code.split("crate::").skip(1) {
            let imported = match rest.strip_prefix('{') {
                Some(list) => list.split('}').next(),
                None => rest.split(|c: char| !c.is_alphanumeric()).next(),
            };
            for other in
                imported.unwrap().split(',').map(str::trim).filter(|other| !other.is_empty())
            {
                assert!(modules[..own].contains(&other), "`{name}` imports `{other}`");
            }
        }
    }
}
