//! Compiles the built-in policy into the binary, so that a hook call parses no YAML.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{env, fs};

use snaffle_data::pack;
use snaffle_policy::{Checks, Layer, compile};

/// The tests check the built-in scripts. Doing it here would build Rhai twice.
struct Unchecked;

impl Checks for Unchecked {}

fn main() -> Result<(), Box<dyn Error>> {
    for folder in ["constitution", "methodologies", "patterns"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let layers = [Layer::read("built-in", Path::new("."), true)?];
    let compiled = compile(&layers, &Unchecked).map_err(|problems| {
        problems.iter().for_each(|problem| println!("cargo::error={problem}"));
        "the built-in policy does not compile"
    })?;

    // Relocating the binary at each start costs a tenth of a hook call, so it is linked to a fixed address.
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET")?.ends_with("linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }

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
