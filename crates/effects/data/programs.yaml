# What known programs do. docs/policy.md explains the keys. The first entry that fits applies.

# Programs that change no file.
- { names: [echo, printf], operands: print }
- names: [":", "true", "false", pwd, date, sleep, wait, exit, return, break, continue, shift, seq, uname, whoami,
    id, hostname, basename, dirname, realpath, readlink, stat, file, df, du, free, ps, top, uptime, nproc, tr,
    expr, bc, yes, printenv, locale, tput, clear, mktemp, lsof, netstat, ss, man, history, alias, shopt, umask,
    ulimit, getconf, sw_vers, arch, groups, jobs, column]
  operands: words
- { names: [test, "[", which, type, whereis, hash, pgrep], operands: words, probe: true }
- { names: command, with: [-v, -V], operands: words, probe: true }
# `plan new` writes only new plan files. What the others state, the hook records.
- names: [snaffle diagnose, snaffle explain, snaffle plan check, snaffle plan audit, snaffle plan new, snaffle phase next,
    snaffle phase show, snaffle goal show]
  operands: words

# Readers.
- { names: [cat, bat, less, more], operands: read, passes: whole }
- { names: nl, operands: read, values: [-b, -w, -s, -v, -n], passes: trimmed }
- { names: [head, tail], operands: read, values: [-n, -c, --lines, --bytes], passes: trimmed }
- { names: [base64, base32, xxd], with: [-d, -D, --decode, -r], operands: read, decodes: true, second_written: true }
- { names: [openssl enc, openssl base64], with: -d, operands: words, decodes: true, long_options: true }
- { names: [uniq, xxd], operands: read, second_written: true, values: [-w, -l, -s, -g, -f] }
- { names: [tac, rev, strings, od, hexdump, base64, zcat, paste, fold, comm], operands: read,
    values: [-w, -t, -A, -N, -l, -s] }
- { names: cut, operands: read, values: [-d, -f, -c, -b] }
- { names: sort, operands: read, values: [-k, -t], writes: [-o, --output], passes: trimmed }
- { names: diff, operands: read, values: [-U, -x], silent: [-q, --brief], probe: true }
- { names: cmp, operands: measure, probe: true }
- { names: [wc, cloc, tokei, md5sum, sha1sum, sha256sum, shasum, cksum], operands: measure, passes: hidden }
- { names: [sed, gsed], with: [-i, --in-place], operands: edit, skip: 1, skip_unless: [-e, --expression, -f] }
- { names: [sed, gsed], operands: read, skip: 1, skip_unless: [-e, --expression, -f] }
- { names: [awk, gawk], with: -i, operands: edit, skip: 1, values: -i }
- { names: [awk, gawk], operands: read, skip: 1, skip_unless: -f, values: [-F, -v], language: perl }
- { names: yq, with: [-i, --inplace], operands: edit, skip: 1 }
- { names: [jq, yq], operands: read, skip: 1, values: [--arg, --argjson, --indent] }

# Searches and listings.
- names: [grep, egrep, fgrep, zgrep]
  operands: search
  skip: 1
  skip_unless: [-e, --regexp, -f]
  values: [-A, -B, -C, -m, --include, --exclude, --exclude-dir]
  only: --include
  recursive: [-r, -R, --recursive]
  silent: [-q, -c, --quiet, --count]
  probe: true
- { names: rg, with: --files, operands: list, recursive: always, probe: true }
- names: [rg, ag, ack, git grep]
  operands: search
  skip: 1
  skip_unless: [-e, --regexp, -f]
  values: [-A, -B, -C, -m, -g, -t, -T, --glob, --iglob, --type, --max-count, --context]
  only: [-g, --glob, --iglob]
  recursive: always
  silent: [-q, -c, --quiet, --count]
  probe: true
- { names: [ls, eza], operands: list, recursive: [-R, --recursive] }
- { names: tree, with: [-L, -d], operands: list, writes: -o }
- { names: tree, operands: list, recursive: always, values: [-L, -I, -P], writes: -o }
- { names: [fd, fdfind], operands: list, skip: 1, recursive: always, values: [-e, -t, -d, -E],
    runs: [-x, -X, --exec, --exec-batch] }
- { names: find, operands: find, long_options: true, probe: true }

# Writers.
- { names: tee, with: [-a, --append], operands: append, passes: whole }
- { names: [tee, sponge], operands: replace, passes: whole }
- { names: truncate, operands: replace, values: [-s, --size] }
- { names: [touch, mkdir], operands: metadata, values: [-m, -d, -t, -r] }
- { names: chmod, with: [-x, -w, -r], operands: metadata, recursive: -R }
- { names: [chmod, chown, chgrp], operands: metadata, skip: 1, recursive: [-R, --recursive] }
- { names: [rm, grm, rmdir, unlink], operands: delete, recursive: [-r, -R, --recursive] }
- { names: [shred, srm], operands: delete, recursive: -r, values: [-n, -s] }
- { names: [rimraf, del-cli], operands: delete, recursive: always }
- { names: Remove-Item, operands: delete, long_options: true, recursive: -Recurse, dry_run: -WhatIf }
- { names: ssh-keygen, with: [-y, -l, -F, -R, -p, -Y], values: -f }
- { names: ssh-keygen, writes: -f, values: [-t, -N, -C, -b] }
- { names: openssl, long_options: true, writes: [-out, -keyout] }
- { names: dd, operands: blocks }
- { names: zip, operands: measure, skip: 1,
    recursive: always, effect: mutate, values: [-x, --exclude] }
- { names: tar, with: --remove-files, operands: delete, recursive: always }
- { names: tar, with: [-O, --to-stdout], operands: words }
- { names: tar, with: [-x, --extract], operands: unpack, chdir: --directory, values: --strip-components }
- { names: [fdupes, jdupes], with: [-d, --delete], operands: delete, recursive: always }
- { names: tar, with: [-c, --create], operands: measure, recursive: always, writes: [-f, --file], chdir: -C,
    values: --exclude, bare_options: true }
- { names: tar, with: [-t, --list], operands: words }
- { names: [virtualenv, venv, cargo new, git init, django-admin startproject, django-admin startapp], operands: metadata,
    values: [-b, -p, --name] }
- { names: [cp, install], operands: copy, values: [-t, -m], recursive: [-r, -R, -a, --recursive] }
- { names: [mv, git mv], operands: move, values: -t }
- { names: ln, operands: link }
- { names: [patch, git apply], with: [--dry-run, --check, --stat], operands: words }
- { names: [patch, git apply, apply_patch], operands: patch, values: [-p, -i] }
- { names: [ed, ex, vi, vim, nvim, nano], operands: edit, values: -c }
- { names: [chattr, setfacl], operands: metadata, skip: 1, recursive: -R }

# Wrappers.
- { names: [sudo, doas, pkexec], operands: command, privileged: true, values: [-u, -g, -h, -p, -C, --user] }
- { names: su, operands: command, privileged: true, skip: 1, code: [-c, --command] }
- { names: env, operands: command, values: -u, chdir: [-C, --chdir], code: [-S, --split-string] }
- { names: [timeout, gtimeout], operands: command, skip: 1, values: [-s, -k, --signal, --kill-after] }
- names: [command, builtin, exec, time, nohup, nice, ionice, stdbuf, setsid, caffeinate, unbuffer, xvfb-run, busybox,
    strace, chronic, cross-env, dotenvx run, corepack, noglob, winpty]
  operands: command
  values: [-n, -c, -o, -f]
- { names: [flock, chroot, taskset, direnv exec, aws-vault exec], operands: command, skip: 1, code: -c,
    values: -w }
- { names: [hyperfine, concurrently, at, batch, nodemon], operands: commands, code: [--prepare, --setup, --cleanup, --exec] }
- { names: [entr, watchexec], operands: command, values: [-e, -w] }
- { names: [script, nix-shell], operands: command, skip: 9, code: [-c, --run], values: -p }
- names: [npx, bunx, uvx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x, uv run, uv tool run, poetry run,
    pipenv run, pdm run, hatch run, pipx run, bundle exec, conda run, doppler run, op run, dotenv]
  operands: command
  code: [--call, --command]
  values: [-p, -n, -e, --package, --with, --from, --python, --project, --config, --group, --extra, --env-file]
- { names: [nix develop, nix shell], runs: [-c, --command] }
- { names: [mise exec, mise x], operands: command }
- { names: [xargs, parallel], operands: each, values: [-I, -n, -P, -L, -d, -s, -j], passes: whole }
- { names: [tmux new, tmux new-session, tmux new-window, tmux split-window, tmux send-keys], operands: shell,
    values: [-s, -t, -n, -c] }
- { names: screen, operands: command, values: -S }
- { names: [pwsh, powershell], operands: command, long_options: true, code: [-Command, -c], values: -ExecutionPolicy }
- { names: [eval, watch, trap], operands: shell, values: -n }

# Programs that run a command on another machine, or in a container.
- { names: ssh, operands: shell, remote: true, effect: network, skip: 1, values: [-i, -p, -o, -l, -F, -J, -L, -R, -D] }
- { names: [ansible, gcloud compute ssh, vagrant ssh, fly ssh console], operands: command, remote: true, skip: 9,
    code: [-a, -c, -C, --command], values: [-i, -m], dry_run: --check }
- { names: sshpass, operands: command, values: [-p, -f] }
- names: [docker exec, podman exec, docker run, podman run, docker compose exec, docker compose run,
    docker-compose exec, docker-compose run]
  operands: command
  remote: true
  skip: 1
  values: [-e, -u, -w, -v, -p, --env, --env-file, --user, --workdir, --volume, --mount, --name, --network, --platform,
    --entrypoint, --publish, --pid]
- { names: [kubectl exec, oc exec], operands: command, remote: true, skip: 1, values: [-c, --container] }
- { names: [heroku run, railway run], operands: command, remote: true, values: [-a, --app] }

# Interpreters.
- { names: [node, ruby, php], with: -v, alone: true, operands: words }
- { names: go env, with: [-w, -u] }
- { names: [sh, bash, zsh, dash, ksh], with: -n, operands: measure, check: lint, quiet: true }
- { names: [sh, bash, zsh, dash, ksh, ash, fish], operands: script, language: shell, code: -c, values: [-o, -O] }
- { names: [source, "."], operands: script, language: shell }
- { names: [python, pypy, py], operands: script, language: python, code: -c, module: -m, values: [-W, -X] }
- { names: [node, tsx], with: --test, check: test }
- { names: node, with: [--check, -c], operands: measure, check: lint, quiet: true }
- { names: [node, tsx, ts-node, deno run], operands: script, language: javascript, code: [-e, -p, --eval, --print],
    values: [-r, --require, --import, --loader] }
- { names: bun, with: [-e, --eval], operands: script, language: javascript, code: [-e, --eval] }
- { names: [perl, ruby], with: -i, operands: edit, skip: 1, skip_unless: [-e, -E] }
- { names: [perl, ruby], operands: script, language: perl, code: [-e, -E], values: [-I, -M, -r] }
- { names: [php, lua, Rscript, julia, elixir], operands: script }

# Git.
- { names: git, values: [-c, --git-dir, --work-tree], chdir: -C }
- { names: git clean, dry_run: -n, values: -e }
- { names: git add, dry_run: -n }
- { names: [git prune, git worktree prune, git remote prune], dry_run: -n }
- { names: git submodule foreach, operands: shell }
- { names: [git diff, git show, git log, git blame], operands: history, values: [-n, -L, -S, -G, --grep], probe: true,
    writes: --output }
- names: [git status, git rev-parse, git rev-list, git merge-base, git ls-tree, git ls-remote, git cat-file,
    git describe, git shortlog, git show-ref, git for-each-ref, git check-ignore, git stash list, git stash show,
    git worktree list, git remote get-url, git remote show, git diff-tree, git name-rev]
  operands: words
  probe: true
- { names: [git tag, git reflog, git branch, git remote], alone: true, operands: words }
- { names: git tag, with: [-l, --list, --contains, --points-at], operands: words }
- { names: git reflog show, operands: words }
- { names: git ls-files, operands: list }
- { names: git branch, with: [-d, -D, -f, -m, -M, --delete, --force] }
- { names: git branch, with: [--show-current, --list, --contains, --merged, -a, -r, -v], operands: words }
- { names: git remote, with: -v, operands: words }
- { names: git config, with: [--get, --get-all, --list, -l], operands: words, probe: true }
- { names: [git checkout, git switch], with: [-b, -B, -c], values: [-b, -B] }
- { names: git restore, with: [--worktree, -W], operands: restore }
- { names: git restore, with: [--staged, -S] }
- { names: [git checkout, git restore], operands: restore, alters: checkout, values: [-s, --source] }
- { names: git rm, with: --cached }
- { names: git rm, operands: delete, recursive: -r, dry_run: -n }
- { names: [git stash pop, git stash apply], alters: unstash }
- { names: [git stash drop, git stash clear] }
- { names: git stash, alters: stash, values: -m }
- names: [git switch, git merge, git rebase, git pull, git reset, git cherry-pick, git revert, git am]
  alters: checkout
  values: -m
- { names: [git commit, git tag], values: [-m, -F, --message] }
- { names: git clone, operands: metadata, skip: 1, effect: network, values: [-b, --branch, --depth] }
- { names: git fetch, effect: network }
- { names: git push, effect: network, dry_run: -n, values: [-o, --push-option] }

# The network.
- names: curl
  with: [-X, --request, -d, --data, --data-raw, --data-binary, --data-urlencode, --json, -F, --form, -T, --upload-file]
  effect: mutate
  operands: url
  writes: &curl_writes [-o, --output]
  reads: [-T, --upload-file]
  values: &curl_values [-H, -X, -d, -u, -w, -A, -F, -m, -b, -c, -e, -x, -D, -E, --header, --request, --data, --data-raw,
    --data-binary, --data-urlencode, --form, --json, --user, --max-time, --connect-timeout, --retry, --retry-delay,
    --proto, --cert, --key, --cacert, --write-out, --user-agent, --resolve, --cookie, --netrc-file]
- { names: curl, operands: url, writes: *curl_writes, saves: [-O, --remote-name], values: *curl_values }
- { names: wget, operands: url, saves: always, writes: [-O, --output-document], reads: [--post-file, --body-file],
    values: [-P, -T, -t, --header, --post-data] }
- { names: [http, https, xh], effect: network }
- { names: [nc, ncat, netcat, socat, telnet, sftp, ftp, mail, sendmail], effect: network }
- { names: gh, effect: network, values: [-R, --repo, -X, --method, -f, -F, -b, -t, --body, --title, --jq] }
- { names: [gh pr view, gh pr list, gh pr diff, gh pr checks, gh pr status, gh issue view, gh issue list, gh run view,
    gh run list, gh repo view, gh release view, gh release list, gh search], operands: words, effect: network }
- { names: gh gist create, operands: read, effect: network }
- { names: scp, operands: sync, recursive: -r, values: [-i, -P, -o, -F] }
- { names: rsync, operands: sync, recursive: [-r, -a, --archive, --recursive], dry_run: -n,
    values: [-e, --exclude, --include, --exclude-from, --filter] }
- { names: [aws s3 cp, gsutil cp, gcloud storage cp, rclone copy], operands: sync, recursive: [-r, --recursive] }

# Database clients.
- { names: [psql, pgcli], operands: statements, code: [-c, --command], reads: [-f, --file],
    values: [-h, -p, -U, -d, -v, --host, --username, --dbname] }
- { names: [mysql, mariadb, mycli], operands: statements, code: [-e, --execute], values: [-h, -P, -u, -D] }
- { names: [sqlite3, duckdb, sqlcmd, cqlsh, clickhouse-client, clickhouse client, cockroach sql, bq query, snowsql],
    operands: statements, code: [-c, -e, -q, -Q, --query, --execute], values: [-S, -U, -P, -d] }
- { names: [mongo, mongosh], operands: statements, code: --eval }
- { names: [redis-cli, valkey-cli], operands: statements, values: [-h, -p, -n, -a, -u, --pattern] }

# Tools for containers, clusters and clouds. Their options are listed so that subcommands are found.
- { names: [docker, podman], values: [-H, --host, --context] }
- { names: [docker compose, docker-compose, podman compose, podman-compose], values: [-f, -p, --file, --project-name,
    --profile, --env-file] }
- { names: [kubectl, oc, helm, flux, argocd], values: [-n, -l, -o, --namespace, --context, --kube-context, --kubeconfig,
    --output, --selector, --replicas, --filename] }
- { names: [docker ps, docker images, docker logs, docker compose ps, kubectl get, kubectl describe, kubectl logs],
    operands: words }
- { names: [terraform, tofu, terragrunt], long_options: true, values: [-var, -var-file, -target, -out] }
- { names: aws, values: [--profile, --region, --endpoint-url, --output, --query] }
- { names: [gcloud, az, gsutil, bq, doctl], values: [--project, --subscription, --zone, --region] }
- { names: [pulumi, cdk, serverless, sls, heroku, fly, flyctl, vercel, netlify, wrangler, firebase, supabase],
    values: [-s, -a, --stack, --stage, --app, --cwd] }
- { names: [zfs, zpool, wipefs], dry_run: -n }
- { names: ansible-playbook, dry_run: [--check, -C, --syntax-check, --list-hosts] }
- { names: [prisma, drizzle-kit, sequelize, sequelize-cli, knex, typeorm, alembic, flyway, liquibase, dbmate, diesel,
    sqlx, rails, django-admin, twine, lerna, changeset, semantic-release, snaffle, mkfs], values: [--schema, -c] }

# Stopping services.
- names: [docker stop, docker kill, docker compose down, docker compose stop, docker-compose down,
    docker-compose stop, systemctl stop, brew services stop, pg_ctl stop]
  alters: outage

# Installing dependencies.
- { names: [apt, apt-get], dry_run: [-s, --simulate] }
- names: [pip install, pip uninstall, uv add, uv remove, uv sync, uv pip install, poetry add, poetry install,
    poetry update, conda install, npm install, npm i, npm ci, npm uninstall, npm update, pnpm add, pnpm install,
    pnpm i, pnpm remove, pnpm update, yarn add, yarn install, yarn remove, yarn upgrade, bun add, bun install,
    bun remove, bun update, cargo add, cargo remove, cargo update, go get, go mod tidy, bundle install,
    gem install, composer install, composer require, apt install, apt-get install, brew install]
  alters: install
- names: [pip list, pip show, pip freeze, npm ls, npm view, cargo tree, cargo metadata, go env, go list, go doc,
    go version]
  operands: words

# Tests.
- { names: [pytest, py.test], with: [--collect-only, --co, --fixtures], operands: words }
- { names: [pytest, py.test], check: test, narrowed_by: [-k, -m], values: [-p, -c, -n, -o, -W, --tb, --maxfail] }
- { names: cargo, values: [--features, -F, --target, --manifest-path, --profile, -j] }
- { names: cargo test, with: --no-run, check: build }
- { names: [cargo test, cargo t, cargo nextest run, cargo bench], check: test, narrowed_by: [-p, --package, --test] }
- { names: go, long_options: true, chdir: -C, values: [-tags, -count, -timeout, -o, -ldflags, -coverprofile, -p] }
- { names: go test, check: test, narrowed_by: [-run, -bench] }
- names: [jest, vitest, vitest run, mocha, ava, bun test, deno test, playwright test, cypress run]
  check: test
  narrowed_by: [-t, -g, --grep, --testNamePattern]
  values: [--config, --timeout, --reporter]
- names: [unittest, nosetests, tox, nox, doctest, coverage run, django test, django-admin test, gotestsum, ctest,
    rspec, phpunit, prove, bats, dotnet test, swift test, mix test, bazel test, meson test, flutter test,
    dart test, zig test, rails test, sbt test, stack test, cabal test]
  check: test

# Builds, and runs of the project's code.
- { names: [cargo build, cargo b, cargo check, cargo c, cargo doc], check: build, narrowed_by: [-p, --package] }
- { names: [go build, go install, tsc, vue-tsc, py_compile, compileall], check: build, quiet: true, values: -p }
- { names: [cc, gcc, g++, c++, clang, clang++, rustc, javac, kotlinc], check: build, quiet: true, values: [-o, -d, -cp] }
- names: [cmake, ninja, sphinx-build, mkdocs build, vite build, next build, astro build, webpack, dotnet build,
    swift build, mix compile, bazel build, zig build, xcodebuild, docker build]
  check: build
- { names: [cargo run, cargo r, go run, dotnet run, java], check: run, values: [-cp, -classpath] }

# Linters, and formatters asked only to check.
- { names: [go vet, staticcheck, eslint, flake8, shellcheck, yamllint, actionlint], check: lint, quiet: true }
- names: [cargo clippy, golangci-lint run, ruff check, mypy, pyright, pylint, biome check, biome lint, biome ci,
    oxlint, astro check, rubocop, clang-tidy, pre-commit run, terraform validate]
  check: lint
  values: [-c, --config]
- { names: [cargo fmt, rustfmt, black, ruff format, prettier], with: --check, check: lint, quiet: true }

# Task runners: the task's name tells whether it is a check.
- { names: [make, gmake, just], with: [-n, --dry-run, --list], operands: words, dry_run: [-n, --dry-run] }
- { names: [make, gmake], operands: task, many_tasks: true, check: build, chdir: -C, values: [-f, -j] }
- { names: [mvn, mvnw, gradle, gradlew], operands: task, many_tasks: true, long_options: true, values: [-pl, -f, -x],
    narrowed_by: --tests }
- names: [npm, npm run, npm run-script, pnpm, pnpm run, yarn, yarn run, bun, bun run, deno task, turbo, turbo run, nx]
  operands: task
  chdir: [--prefix, --cwd, --dir]
  narrowed_by: [--filter, -F, -w, --workspace]
- { names: [just, task, mise, mise run, rake, composer], operands: task }
