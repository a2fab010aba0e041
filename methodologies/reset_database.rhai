// Most programs here are destructive as soon as they match. These are so only with certain arguments.
let any = |patterns| effect.args.some(|arg| arg.like(patterns));
switch effect.program {
    "python" | "manage.py" | "django-admin" => {
        let is_django = effect.program != "python" || effect.script.ends_with("manage.py");
        is_django && (any.call(["flush", "reset_db", "reset_schema"]) || (any.call("migrate") && any.call("zero")))
    }
    "rails" | "rake" => any.call("db:{drop*,reset,purge*,truncate_all,schema:load,migrate:reset,seed:replant}") && !("RAILS_ENV=test" in event.command),
    "php" | "artisan" => any.call(["migrate:{fresh,reset,refresh}", "db:wipe"]),
    "sequelize" | "sequelize-cli" => any.call(["db:drop", "db:migrate:undo:all"]),
    "knex" => any.call("migrate:rollback") && effect.has("--all"),
    "prisma" => "reset" in effect.operands || effect.has(["--force-reset", "--accept-data-loss"]),
    "flyway" => any.call("clean"),
    "migrate" => any.call("drop") || (any.call("down") && any.call("{-,--}all")),
    "goose" => any.call("reset"),
    "pg_restore" => effect.has(["-c", "--clean"]),
    "mongorestore" => effect.has("--drop"),
    "etcdctl" => effect.has("--prefix"),
    "kafka-topics" | "kafka-topics.sh" => effect.has("--delete"),
    _ => true,
}
