// Gives the statement that destroys data wholesale, if there is one.
// A client that nobody has described takes its statements as input, or in any argument.
let text = (effect.text + " ;" + effect.args.filter(|arg| " " in arg).join(" ;")).to_lower();

if effect.program.like("{redis,valkey}-cli") {
    let words = effect.text.words();
    let commands = if effect.operands.is_empty() { words } else { words.extract(0, 1) };
    let of_many = "*(input)" in effect.args || effect.args.some(|arg| arg.starts_with("$("));
    return commands.find(|word| word in ["flushall", "flushdb", "shutdown"] || (of_many && word in ["del", "unlink"]));
}
if effect.program in ["git", "gh", "glab", "docker", "kubectl", "sqlfluff", "sqlformat"] {
    return false;
}
if effect.program.starts_with("mongo") {
    return if text.matches(`\.(dropdatabase|drop)\(|\.(deletemany|remove)\(\s*(\{\s*\})?\s*\)|\.updatemany\(\s*\{\s*\}`) { "it drops, empties or rewrites a collection" };
}
if effect.program in ["sqlite3", "duckdb"] && effect.operands.get(0) != () && effect.operands[0].like([":memory:", "/tmp/**"]) {
    return false;
}

// What is quoted or commented out is not a statement. A block's statements count as its own.
let code = text.without(`'[^']*'|--[^\n]*|(?s:/\*.*?\*/)`).without(`\bdo\s+\$\w*\$|\$\w*\$|\bbegin\b|\bexplain\s+analy[sz]e\b`);
for statement in code.split(";") {
    statement.trim();
    if statement.matches(`^(drop\s+(database|schema|table|keyspace|owned|user|role|measurement)\b|truncate\s|insert\s+overwrite\s)`)
        || statement.matches(`^create\s+or\s+replace\s+(table|schema|database)\s|^match\s*\(\w+\)\s*(detach\s+)?delete\b`) {
        return statement;
    }
    if statement.starts_with("alter") {
        // Without one of these words, what follows DROP is a column or a partition.
        let rest = statement.without(`\bdrop\s+(constraint|index|key|primary|foreign|check|default|not|identity|expression)\b`);
        if rest.matches(`^alter\s+table\b[^;]*\b(drop|truncate)\s`) {
            return statement;
        }
        continue;
    }
    let is_change = `^(with\b[^;]*\s)?(delete\s+(\S+\s+)?from|update\s[^;]*\sset)\b`;
    if !statement.matches(`^(with|delete|update)\b`) {
        continue;
    }
    // A WHERE inside brackets belongs to a subquery, which may itself change rows.
    if statement.matches(`\(\s*delete\s+from\s+[\w."]+\s*(returning\b[^()]*)?\)`) {
        return statement;
    }
    let outer = statement;
    for depth in 0..8 {
        outer = outer.without(`\([^()]*\)`);
    }
    let is_narrowed = outer.matches(`\b(where|limit)\b`) || outer.matches(`^(delete|update)\b[^;]*\bjoin\b`) && !outer.matches(`\b(left|cross)\s`);
    let is_always = statement.matches(`\b(where|or)\s+\(?(1\s*=\s*1|true|1)\)?\s*(returning\b.*)?$`);
    if outer.matches(is_change) && (!is_narrowed || is_always) {
        return statement;
    }
}
