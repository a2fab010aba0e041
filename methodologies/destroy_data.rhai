// Gives the statement that destroys data wholesale, if there is one.
let text = effect.text.to_lower();

if effect.program.like("{redis,valkey}-cli") {
    let words = text.words();
    let commands = if effect.operands.is_empty() { words } else { words.extract(0, 1) };
    let of_many = "*(input)" in effect.args || effect.args.some(|arg| arg.starts_with("$("));
    return commands.find(|word| word in ["flushall", "flushdb", "shutdown"] || (of_many && word in ["del", "unlink"]));
}
if effect.program.starts_with("mongo") {
    return if text.matches(`\.(dropdatabase|drop)\(|\.(deletemany|remove)\(\s*(\{\s*\})?\s*\)`) { "it drops or empties a collection" };
}
if effect.program in ["sqlite3", "duckdb"] && effect.operands.get(0) != () && effect.operands[0].like([":memory:", "/tmp/**"]) {
    return false;
}

// What is quoted or commented out is not a statement.
for statement in text.without(`'[^']*'|--[^\n]*|(?s:/\*.*?\*/)`).split(";") {
    statement.trim();
    let drops = statement.matches(`^(drop\s+(database|schema|table|keyspace|owned|user|role)\b|truncate\s|alter\s+table\b[^;]*\bdrop\s+column\b)`);
    let is_sweep = statement.matches(`^(delete\s+from|update\s+\S+\s+set)\b`)
        && (!statement.matches(`\bwhere\b`) || statement.matches(`\bwhere\s+(1\s*=\s*1|true|1)$`));
    if drops || is_sweep {
        return statement;
    }
}
