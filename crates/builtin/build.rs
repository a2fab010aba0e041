//! Compiles the policy's folders, which are at the top of the repository.
//!
//! A package cannot hold a folder above its manifest, so `cargo package` copies them in through the links beside
//! this file. A checkout that has no links, as on Windows, builds from the top-level folders.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{env, fs};

use snaffle_data::pack;
use snaffle_policy::{Layer, Validator, compile};

/// The tests check the built-in scripts. Doing it here would build the engine twice.
struct Unchecked;

impl Validator for Unchecked {}

fn main() -> Result<(), Box<dyn Error>> {
    let root = if Path::new("methodologies").is_dir() { "." } else { "../.." };
    for folder in ["constitution", "methodologies", "patterns"] {
        println!("cargo::rerun-if-changed={root}/{folder}");
    }
    // The files' names are part of the policy, and must be the same wherever it is built.
    env::set_current_dir(root)?;
    let layers = [Layer::read("built-in", Path::new("."), true)?];
    let compiled = compile(&layers, &Unchecked).map_err(|problems| {
        problems.iter().for_each(|problem| println!("cargo::error={problem}"));
        "the built-in policy does not compile"
    })?;

    let out = env::var("OUT_DIR")?;
    let mut version = DefaultHasher::new();
    for (name, bytes) in [("layer.bin", pack(&layers[0])), ("policy.bin", pack(&compiled.policy))] {
        version.write(&bytes);
        fs::write(Path::new(&out).join(name), bytes)?;
    }
    println!(
        "cargo::rustc-env=SNAFFLE_BUILT_IN={}-{:016x}",
        env::var("CARGO_PKG_VERSION")?,
        version.finish()
    );
    Ok(())
}
