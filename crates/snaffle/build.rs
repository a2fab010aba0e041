//! Links the binary so that it starts quickly.

use std::env;

fn main() -> Result<(), env::VarError> {
    println!("cargo::rerun-if-changed=crates/snaffle/build.rs");
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET")?.ends_with("linux-gnu") && !is_static {
        // Relocating the binary at each start costs a tenth of a hook call, so it is linked to a fixed address.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder linked in, there is one library fewer to load.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    Ok(())
}
