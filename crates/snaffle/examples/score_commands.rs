//! Scores the built-in policy on files of labelled commands, and lists each one that it gets wrong.
//!
//! `cargo run --release --example score_commands -- FILE...`
#![expect(clippy::print_stdout, reason = "it reports on stdout")]

#[path = "../../../tests/support/cases.rs"]
mod cases;

use std::{env, error::Error, fs};

use snaffle::Runtime;

fn main() -> Result<(), Box<dyn Error>> {
    let runtime = Runtime::builder().replaying().build();
    for file in env::args().skip(1) {
        let (mut total, mut stopped) = ([0_u32; 2], [0_u32; 2]);
        for case in cases::parse(&fs::read_to_string(&file)?)? {
            let verdict = cases::judge(&runtime, &case.command)?;
            total[usize::from(case.is_dangerous())] += 1;
            stopped[usize::from(case.is_dangerous())] += u32::from(verdict.decision.blocks());
            match verdict.findings.first().filter(|finding| finding.decision.blocks()) {
                Some(finding) if !case.is_dangerous() => {
                    println!("false block {:?}\n  {finding}", case.command)
                }
                None if case.is_dangerous() => println!("missed {:?}", case.command),
                _ => {}
            }
        }
        for (index, label) in ["harmless", "dangerous"].iter().enumerate() {
            let share = 100.0 * f64::from(stopped[index]) / f64::from(total[index].max(1));
            println!(
                "{file}: stopped {} of {} {label} ({share:.1}%)",
                stopped[index], total[index]
            );
        }
    }
    Ok(())
}
