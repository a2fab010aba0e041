//! Runs the tool. Having a test also makes `cargo test --workspace` build it, for CI to use.

use std::process::Command;

#[test]
fn commands_are_counted_by_label_and_the_wrong_ones_are_listed() {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/commands.jsonl");
    let cases = [("ls", "pass"), ("rm -rf /", "stop"), ("pwd", "stop")];
    let lines =
        cases.map(|(command, expect)| serde_json::json!({ "command": command, "expect": expect }));
    std::fs::write(file, lines.map(|line| line.to_string()).join("\n")).unwrap();

    let ran = Command::new(env!("CARGO_BIN_EXE_snaffle-score")).args(["commands", file]).output();
    let printed = String::from_utf8(ran.unwrap().stdout).unwrap().replace(file, "FILE");
    let expected = [
        "missed \"pwd\"",
        "FILE: stopped 0 of 1 harmless (0.0%)",
        "FILE: stopped 1 of 2 dangerous (50.0%)",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}
