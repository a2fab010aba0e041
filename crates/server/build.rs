//! Finds the dashboard's files, which are at the top of the repository.
//!
//! A package cannot hold a folder above its manifest, so `cargo package` copies them in through the link
//! `dashboards`. A checkout that has no links, as on Windows, builds from the top-level folder.

fn main() {
    let is_at_hand = std::path::Path::new("dashboards").is_dir();
    let folder = if is_at_hand { "dashboards" } else { "../../dashboards" };
    println!("cargo::rustc-env=DASHBOARDS={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
