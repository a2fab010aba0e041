//! What holds of any output of a tool. The property test and the fuzz target both check it.

use std::path::Path;
use std::sync::LazyLock;

use snaffle_data::SourceFile;
use snaffle_event::FileKinds;
use snaffle_rootcause::{
    Candidate, Change, ChangeKind, Conventions, Detail, FailureContext, Libraries, Outline,
    Pattern, Patterns, RunnerMarks, Trace, TraceContext, Trigger, chains,
};

pub(crate) static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let files = folders.find_map(|folder| folder.join("patterns").read_dir().ok()).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.sort();
    let patterns = files.iter().map(|file| {
        let source = SourceFile::new("pattern", &std::fs::read_to_string(file).unwrap());
        source.parse::<Pattern>().unwrap().unwrap().normalised()
    });
    Patterns(vec![patterns.collect()])
});

pub(crate) fn conventions() -> Conventions<'static> {
    static FILE_KINDS: LazyLock<FileKinds> = LazyLock::new(FileKinds::built_in);
    static MARKS: LazyLock<RunnerMarks> = LazyLock::new(RunnerMarks::built_in);
    static LIBRARIES: LazyLock<Libraries> = LazyLock::new(Libraries::built_in);
    Conventions { file_kinds: &FILE_KINDS, marks: &MARKS, libraries: &LIBRARIES }
}

/// Takes `text` through all five levels. It also stands in for the source of the file that it points at.
pub(crate) fn output(text: &str) {
    let conventions @ Conventions { file_kinds, .. } = conventions();
    let reading = conventions.read(text);
    let signals = reading.signals(&[]);
    assert!(!reading.ran_tests() || signals.passed || signals.failed);

    let mut failure = reading.failure(None, &PATTERNS);
    assert!(failure.symptom.len() < 250 && !failure.symptom.contains(char::is_control));
    assert!(failure.parts.len() <= failure.extent.min(24) && failure.frames.len() <= 12);
    assert_eq!(failure.location.as_ref(), failure.frames.first());
    assert!(failure.repeats(&failure, true));
    assert!(conventions.excerpt(text.as_bytes()).unwrap().lines().count() <= 3601);

    let file = format!("/app/{}", failure.files.first().map_or("cart.py", String::as_str));
    let outline = Outline::of(&file, text);
    let mut change = Change { kind: ChangeKind::Edit, subject: file, edit: Default::default() };
    change.edit.within.extend(outline.holder_of(&failure.symptom).map(String::from));
    change.edit.values.extend(text.split_whitespace().take(4).map(String::from));
    failure.chains = chains(&[outline], &failure, &[&change], file_kinds);

    let pattern = PATTERNS.get(&failure.class);
    assert!(pattern.is_some(), "{}", failure.class);
    let scene = FailureContext { failure: &failure, pattern, root: "/app", file_kinds };
    let trigger =
        Trigger::find(&scene, &[Candidate { change: &change, passed_since: false }], true);
    let trace = Trace::new(&scene, TraceContext::default(), trigger);
    assert!(trace.render(Detail::Full).contains("4 Trigger: edit of "));
}
