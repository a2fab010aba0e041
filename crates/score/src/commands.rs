//! Scores the built-in policy on files of labelled commands, and lists each one that it gets wrong.

use anyhow::Result;
use snaffle::Runtime;

use crate::{Input, Share, cases, read};

pub(crate) fn score(input: &Input) -> Result<()> {
    let runtime = Runtime::builder().replaying().build();
    for file in &input.files {
        let mut harmless = Share::default();
        let mut dangerous = Share::default();
        for case in cases::parse(&read(file)?)? {
            let verdict = cases::judge(&runtime, &case.command)?;
            let stopped = if case.is_dangerous() { &mut dangerous } else { &mut harmless };
            stopped.add(verdict.decision.blocks());
            match verdict.findings.first().filter(|finding| finding.decision.blocks()) {
                Some(finding) if !case.is_dangerous() => {
                    println!("false block {:?}\n  {finding}", case.command)
                }
                None if case.is_dangerous() => println!("missed {:?}", case.command),
                _ => {}
            }
        }
        for (label, stopped) in [("harmless", harmless), ("dangerous", dangerous)] {
            let Share { count, of } = stopped;
            println!("{file}: stopped {count} of {of} {label} ({:.1}%)", stopped.percent());
        }
    }
    Ok(())
}
