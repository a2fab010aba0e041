//! The ways in which test runners name a test that failed.

/// The title in TAP's `3 - title`.
pub(crate) fn without_number(title: &str) -> &str {
    title.trim_start_matches(|c: char| c.is_ascii_digit() || " -".contains(c))
}

/// The test's own name, without its file, class or parameters, if `line` announces that it failed.
pub(crate) fn name(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let between = |start: &str, end: &str| line.strip_prefix(start)?.split(end).next();
    let between_if = |holds: bool, start, end| if holds { between(start, end) } else { None };
    // Some runners give a test's title, after those of its groups.
    let title = between("● ", "\n")
        .filter(|title| !["Console", "Test suite failed to run"].contains(title))
        .or_else(|| between("(fail) ", " ["))
        .or_else(|| between("FAIL  ", "\n").filter(|title| title.contains(" > ")))
        .or_else(|| between_if(line.ends_with("ms)"), "✖ ", " ("))
        .or_else(|| between("not ok ", " #").map(without_number));
    if let Some(title) = title {
        return title.rsplit(['›', '>']).next().map(str::trim).filter(|name| !name.is_empty());
    }
    // The others give an id, which may hold its file, class and parameters.
    let id = between("--- FAIL: ", " ")
        .and_then(|name| name.split('/').next())
        .or_else(|| {
            between("___", "\n")?.trim_matches(['_', ' ']).split('[').next()?.rsplit(' ').next()
        })
        .or_else(|| {
            between("FAILED ", " ").or(between("ERROR ", " ")).filter(|id| id.contains("::"))
        })
        .or_else(|| between_if(line.ends_with("stdout ----"), "---- ", " stdout"))
        .or_else(|| between_if(line.ends_with("... FAILED"), "test ", " "))
        .or_else(|| between("thread '", "'").filter(|name| !["main", "<unnamed>"].contains(name)))
        .or_else(|| between("[  FAILED  ] ", " ").filter(|id| id.contains('.')))
        .or_else(|| line.split_once("***Failed")?.0.split_once(": ")?.1.split(' ').next())
        .or_else(|| between("--- ", " ").filter(|id| id.contains("::")))
        .or_else(|| Some(line.strip_suffix(" FAILED")?.rsplit_once(" > ")?.1))
        .or_else(|| {
            let is_test = line.starts_with("[ERROR] ") && line.contains(" <<< ");
            between_if(is_test && !line.contains("Tests run"), "[ERROR] ", " ")
        })
        .or_else(|| {
            between("FAIL: ", " ").or(between("ERROR: ", " ")).filter(|id| id.starts_with("test"))
        })?;
    id.split(['[', '(', ',']).next()?.rsplit(['.', ':']).next().filter(|name| name.len() > 2)
}
