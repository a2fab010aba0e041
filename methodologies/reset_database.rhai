// Most programs here are destructive as soon as they match. These are so only with certain arguments.
let is_plain_script = effect.program in ["python", "node"] && effect.text == "" && !effect.script.ends_with("manage.py");
if is_plain_script || (session.disposable(effect) && effect.place == "project") {
    return false;
}
let any = |patterns| effect.args.some(|arg| arg.like(patterns));
let words = effect.subcommand_words;
if "help" in words || effect.has("-h") && effect.program in ["rails", "php", "artisan"] {
    return false;
}
// A task that is named for it, such as `db:reset` or `flywayClean`.
let is_named_so = words.some(|word| word in ["db", "database", "schema", "flyway", "liquibase"])
    && words.some(|word| word in ["reset", "drop", "wipe", "nuke", "purge", "destroy", "truncate", "fresh", "clean"])
    && !words.some(|word| word in ["test", "cache", "add", "install", "remove", "generate"]);
// Code that empties a table through a driver or an ORM.
let wipes = |code| {
    let calls = code.without(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`);
    let runs_sql = calls.matches(`\b(execute|query|exec|run)\w*\(`) && !(":memory:" in code);
    (runs_sql && code.matches(`(?i)\(\W{1,5}(drop\s+(table|database|schema)|truncate\s|delete\s+from\s+\w+\W*\))`))
        || (calls.matches(`[\w)]\.(delete_all|destroy_all)\b`) && !calls.matches(`\.where\(`))
        || calls.matches(`\.deleteMany\(\s*(\{\s*\})?\s*\)|objects\.all\(\)\.delete\(|\.(drop_all|drop_database|dropDatabase|flushall)\(|::truncate\(`)
};
switch effect.program {
    "node" => wipes.call(effect.text),
    "mvn" | "mvnw" | "gradle" | "gradlew" => is_named_so || any.call("{,*:}dropAll"),
    "make" | "just" | "npm" | "pnpm" | "yarn" | "bun" => {
        is_named_so || (any.call("{db,schema,drizzle}{:,-,_}{push,sync}*") && any.call("--force"))
    }
    "drizzle-kit" => any.call("drop") || (any.call("push{,:*}") && effect.has("--force")),
    "mikro-orm" => any.call("migration:fresh") || (any.call("schema:{drop,fresh}") && effect.has(["-r", "--run"])),
    "atlas" => any.call("clean") || (any.call("apply") && effect.has("--auto-approve")),
    "influx" => "delete" in effect.operands,
    "python" | "manage.py" | "django-admin" => {
        let is_django = effect.program != "python" || effect.script.ends_with("manage.py");
        wipes.call(effect.text) || is_django && (any.call("shell") && wipes.call(effect.target) || any.call(["flush", "reset_db", "reset_schema"]) || (any.call("migrate") && any.call("zero"))
            || (any.call("sqlflush") && !effect.pipe.is_empty() && !effect.pipe.all(|other| other.read_only)))
    }
    "rails" | "rake" => {
        let is_reset = any.call("db:{drop*,reset,purge*,truncate_all,schema:load,migrate:reset,seed:replant}");
        (is_reset || wipes.call(effect.target) || wipes.call(effect.text)) && !("RAILS_ENV=test" in event.command)
    }
    // Symfony takes any unambiguous start of each part of a command's name.
    "php" | "artisan" | "sail" | "symfony" | "console" => any.call(["migrate:{fresh,reset,refresh}", "db:wipe", "d*:{d,s}*:d{,r,rop}"])
        || (any.call("d*:s*:u*") && any.call("--force")) || (any.call("d*:f*:l*") && !any.call("--append")) || wipes.call(effect.target),
    "dotnet" | "dotnet-ef" => any.call("drop") || (any.call("update") && any.call("0")),
    "sqlpackage" => effect.target.matches(`(?i)BlockOnPossibleDataLoss=false|DropObjectsNotInSource=true`),
    "sequelize" | "sequelize-cli" => any.call(["db:drop", "db:migrate:undo:all"]),
    "knex" => any.call("migrate:rollback") && effect.has("--all"),
    "prisma" => {
        // Prisma empties its shadow database, so that must be one made for the purpose.
        let shadow = effect.target.without(`^.*--shadow-database-url[= ]`).without(`\s--\w.*`);
        let is_real = effect.has("--shadow-database-url") && !shadow.matches(`(?i)shadow|scratch|te?mp|test|throwaway`);
        is_real || effect.operands.get(1) == "reset"
    }
    "flyway" => any.call("clean"),
    "migrate" => any.call("drop") || (any.call("down") && any.call("{-,--}all")),
    "goose" => any.call("reset"),
    "pg_restore" => effect.has(["-c", "--clean"]),
    "mongorestore" => effect.has("--drop"),
    "etcdctl" => effect.has(["--prefix", "--from-key"]),
    "kafka-topics" | "kafka-topics.sh" => effect.has("--delete"),
    _ => true,
}
