# What known programs do. docs/policy.md explains the keys. The first entry that fits applies.
# An option that is not listed is read both as a switch and as taking a value. A wrong listing hides
# things, so crates/effects/tests/options.rs holds the lists against the programs' own help.

# These are also the names of other programs' subcommands.
- common_word: true
  names: [".", ":", "[", "true", "false", alias, arch, at, batch, break, clear, cmd, column, command, continue, cp, cut, date,
    diff, env, eval, ex, exec, exit, expand, file, find, fold, free, go, halt, hash, head, help, history, host, http, id, info,
    install, jobs, join, kill, kind, less, ln, locale, ls, mail, make, migrate, more, mv, node, passwd, patch, ping, poweroff,
    ps, reboot, return, rm, screen, script, service, shutdown, sleep, sort, source, ssh, stat, tail, task, test, time, top,
    touch, tree, truncate, type, unlink, wait, watch, which, yes, zip]

# Programs that change no file.
- { names: [echo, printf], operands: print }
- { names: date, with: [-s, --set] }
- names: [":", "true", "false", pwd, date, sleep, wait, exit, return, break, continue, shift, seq, uname, whoami,
    id, hostname, basename, dirname, realpath, readlink, stat, file, df, du, free, ps, top, uptime, nproc, tr,
    expr, bc, yes, printenv, locale, tput, clear, mktemp, lsof, netstat, ss, man, history, alias, shopt, umask,
    ulimit, getconf, sw_vers, arch, groups, jobs, column]
  operands: words
- names: [tldr, whatis, apropos, info, help, cheat, cowsay, figlet, banner, cal, lscpu, lsblk, lsusb, lspci, findmnt, who, w,
    last, tty, logname, getent, pstree, vmstat, iostat, ldd, nm, objdump, readelf, otool, lsb_release, zipinfo, dpkg-query,
    apt-cache, pg_isready, compgen]
  operands: words
- { names: [dig, nslookup, host, ping, traceroute, whois], operands: words, effect: network }
# Programs that do change things, and whose operands are never a command.
- names: [say, logger, wall, notify-send, apk, pacman, zypper, snap, port, choco, winget, scoop, asdf, nvm, fnm, volta, pyenv,
    rbenv, update-alternatives, code, open, xdg-open, pkill, killall, service, launchctl, yum, dnf, useradd, usermod, userdel,
    groupadd, passwd, createdb, createuser, dropdb, dropuser, pg_dump, mysqldump]
- { names: [test, "[", which, type, whereis, hash, pgrep], operands: words, probe: true }
- { names: command, with: [-v, -V], operands: words, probe: true }
# `plan new` writes only new plan files. What the others state, the hook records.
- names: [snaffle diagnose, snaffle explain, snaffle plan check, snaffle plan audit, snaffle plan new, snaffle phase next,
    snaffle phase show, snaffle goal show]
  operands: words

# Readers.
- { names: [cat, bat, batcat, less, more], operands: read, passes: whole }
- { names: nl, operands: read, values: [-b, -w, -s, -v, -n], passes: trimmed }
- { names: [head, tail], operands: read, values: [-n, -c, --lines, --bytes], passes: trimmed }
- { names: [base64, base32], with: [-d, -D, --decode], operands: read, decodes: true, second_written: true }
- { names: xxd, with: -r, operands: read, decodes: true, second_written: true }
- { names: [openssl enc, openssl base64], with: -d, operands: words, decodes: true, reads: -in, writes: -out }
- { names: [openssl enc, openssl base64], operands: read, reads: -in, writes: -out, values: [-k, -pass, -kfile, -iter, -md] }
- { names: uniq, operands: read, second_written: true, values: [-w, -s, -f] }
- { names: xxd, operands: read, second_written: true, values: [-c, -l, -s, -g] }
- { names: [base64, base32, basenc], operands: read, values: [-w, --wrap], writes: -o }
- { names: od, operands: read, values: [-t, -A, -N, -j] }
- { names: [hexdump, hd], operands: read, values: [-n, -s, -e] }
- { names: strings, operands: read, values: [-n, -t, -e] }
- { names: [fold, fmt], operands: read, values: -w }
- { names: paste, operands: read, values: -d }
- { names: [tac, rev, zcat, bzcat, xzcat, zstdcat, zless, comm, join, expand, pr, sdiff, colordiff], operands: read }
- { names: iconv, operands: read, values: [-f, -t], writes: [-o, --output] }
- { names: cut, operands: read, values: [-d, -f, -c, -b, --delimiter, --fields, --characters, --bytes], passes: selected }
- { names: [sort, shuf], operands: read, values: [-k, -t, --key], writes: [-o, --output], command_options: --compress-program,
    passes: trimmed }
- { names: diff, operands: read, values: [-U, -x, -I, --exclude, --label, --ignore-matching-lines], silent: [-q, --brief],
    probe: true }
- { names: cmp, operands: measure, probe: true }
- { names: [wc, cloc, tokei, md5sum, sha1sum, sha256sum, sha512sum, shasum, cksum], operands: measure, passes: hidden }
- { names: [sed, gsed], with: [-i, --in-place], operands: edit, skip: 1, skip_unless: &sed_scripts [-e, --expression, -f, --file],
    attached: [-i, --in-place] }
- { names: [sed, gsed], operands: read, skip: 1, skip_unless: *sed_scripts, values: [-l, --line-length], passes: selected }
- { names: [awk, gawk], with: -i=inplace, operands: edit, skip: 1, skip_unless: [-f, --file] }
- { names: [awk, gawk, mawk], operands: read, skip: 1, skip_unless: [-f, --file, -e, --source],
    values: [-F, -v, -i, --field-separator, --assign], language: perl }
- { names: &yq [yq, yq e, yq eval, yq ea, yq eval-all], with: [-i, --inplace, --in-place], operands: edit, skip: 1 }
- { names: *yq, operands: read, skip: 1, values: [-o, -p, -I, --output-format, --input-format, --indent],
    pairs: [--arg, --argjson], passes: selected }
- { names: [jq, gojq, jaq], with: [--args, --jsonargs], operands: words }
- { names: [jq, gojq, jaq], operands: read, skip: 1, values: [--indent, -L], passes: selected,
    pairs: [--arg, --argjson, --slurpfile, --rawfile], reads: [--slurpfile, --rawfile] }

# Searches and listings.
- names: [grep, egrep, fgrep, zgrep]
  operands: search
  skip: 1
  skip_unless: [-e, --regexp, -f, --file]
  values: [-A, -B, -C, -m, -d, -D, --exclude, --exclude-dir, --exclude-from, --max-count, --context, --after-context,
    --before-context, --label, --binary-files, --directories, --devices, --group-separator]
  only: --include
  recursive: [-r, -R, --recursive, --dereference-recursive]
  silent: [-q, -c, --quiet, --silent, --count]
  probe: true
- { names: rg, with: --files, operands: list, recursive: always, probe: true }
- names: rg
  operands: search
  skip: 1
  skip_unless: [-e, --regexp, -f, --file]
  values: [-A, -B, -C, -m, -t, -T, -r, -j, -M, -E, -d, --type, --type-not, --type-add, --type-clear, --max-count, --context,
    --after-context, --before-context, --color, --colors, --replace, --threads, --max-columns, --max-depth, --max-filesize,
    --encoding, --engine, --sort, --sortr, --ignore-file, --pre-glob, --path-separator, --context-separator,
    --field-context-separator, --field-match-separator, --dfa-size-limit, --regex-size-limit, --hyperlink-format]
  command_options: [--pre, --hostname-bin]
  only: [-g, --glob, --iglob]
  recursive: always
  silent: [-q, -c, --quiet, --count, --count-matches]
  probe: true
- { names: [ag, ack], operands: search, skip: 1, values: [-A, -B, -C, -m, -G, --ignore, --ignore-dir, --depth, --max-count],
    recursive: always, silent: [-c, --count], probe: true }
- names: git grep
  operands: search
  skip: 1
  skip_unless: [-e, -f]
  values: [-A, -B, -C, -m, --max-count, --context, --after-context, --before-context, --max-depth, --threads]
  switches: -c
  recursive: always
  silent: [-q, -c, --quiet, --count]
  probe: true
- { names: [ls, eza], operands: list, values: -I, recursive: [-R, --recursive] }
- { names: tree, with: [-L, -d], operands: list, writes: -o }
- { names: tree, operands: list, recursive: always, values: [-L, -I, -P], writes: -o }
- { names: [fd, fdfind], operands: list, skip: 1, recursive: always, runs: [-x, -X, --exec, --exec-batch],
    values: [-e, -t, -d, -E, -S, -c, -j, -o, --extension, --type, --max-depth, --min-depth, --exclude, --size, --color, --threads,
      --owner, --changed-within, --changed-before, --max-results] }
- { names: [find, gfind], operands: find, long_options: true, probe: true }

# Writers.
- { names: tee, with: [-a, --append], operands: append, passes: whole }
- { names: [tee, sponge], operands: replace, passes: whole }
- { names: truncate, operands: replace, values: [-s, --size, -r, --reference] }
- { names: touch, operands: metadata, values: [-d, -t, -r, --date, --reference] }
- { names: [mkdir, mkfifo], operands: metadata, values: [-m, --mode] }
- { names: chmod, with: [-x, -w, -r], operands: metadata, recursive: -R }
- { names: [chmod, chown, chgrp], operands: metadata, skip: 1, skip_unless: --reference, recursive: [-R, --recursive] }
- { names: [rm, grm, rmdir, unlink], operands: delete, recursive: [-r, -R, --recursive] }
- { names: [shred, srm], operands: delete, recursive: -r, values: [-n, -s, --iterations, --size] }
- { names: [rimraf, del-cli], operands: delete, recursive: always }
- { names: Remove-Item, operands: delete, long_options: true, recursive: -Recurse, dry_run: -WhatIf }
- { names: ssh-keygen, with: [-y, -l, -F, -R, -p, -Y], values: -f }
- { names: ssh-keygen, writes: -f, values: [-t, -N, -C, -b] }
- { names: &openssl_keys [openssl rsa, openssl ec, openssl pkey, openssl pkcs8], with: [-pubout, -pubin, -noout], writes: -out }
- { names: *openssl_keys, operands: read, reads: -in, writes: -out, values: [-passin, -passout, -inform, -outform] }
- { names: openssl s_client, operands: socket, values: [-connect, -servername, -CAfile, -cert, -key] }
- { names: openssl, long_options: true, writes: [-out, -keyout] }
- { names: dd, operands: blocks }
- { names: [fdupes, jdupes], with: [-d, --delete], operands: delete, recursive: always }
- { names: [virtualenv, venv, cargo new, git init, django-admin startproject, django-admin startapp], operands: metadata,
    values: [-b, -p, --name] }
- { names: cp, operands: copy, values: [-t, -S, --target-directory, --suffix], recursive: [-r, -R, -a, --recursive, --archive] }
- { names: install, with: [-d, --directory], operands: metadata }
- { names: install, operands: copy, values: [-t, -m, -o, -g, -S, --target-directory, --mode, --owner, --group, --suffix] }
- { names: [mv, git mv], operands: move, values: [-t, -S, --target-directory, --suffix] }
- { names: ln, operands: link, values: [-t, -S, --target-directory, --suffix] }
- { names: [patch, git apply], with: [--dry-run, --check, --stat], operands: words }
- { names: patch, operands: patch, values: [-p, -i], chdir: [-d, --directory] }
- { names: [git apply, apply_patch], operands: patch, values: -p }
- { names: sd, operands: edit, skip: 2, values: [-n, -f] }
- { names: [dos2unix, unix2dos, fallocate], operands: edit, values: [-l, -o] }
- { names: [dasel put, dasel delete], writes: [-f, --file] }
- { names: ddrescue, max_operands: 2, operands: copy }
- { names: cmake, with: -E, operands: command, switches: -E }
- { names: remove_directory, operands: delete, recursive: always }
- { names: [ed, ex, vi, vim, nvim, nano], operands: edit, values: -c }
- { names: [chattr, setfacl], operands: metadata, skip: 1, recursive: -R }

# Archives.
- { names: &tar [tar, gtar, bsdtar], with: [-O, --to-stdout, -t, --list], operands: words }
- { names: *tar, with: [-x, --extract, --get], operands: unpack, into: [-C, --directory] }
- names: *tar
  with: [-c, --create, -r, --append, -u, --update]
  operands: pack
  recursive: always
  bare_options: true
  writes: [-f, --file]
  into: [-C, --directory]
  excludes: --exclude
  removes: --remove-files
  values: [-T, -X, -b, --files-from, --exclude-from, --strip-components, --transform, --owner, --group, --mode, --mtime, --format]
  command_options: [-I, --use-compress-program, --to-command]
  settings: --checkpoint-action
  command_settings: exec
- { names: zip, operands: pack, skip: 1, recursive: [-r, -R, --recurse-paths], excludes: [-x, --exclude],
    removes: [-m, --move], values: [-P, -i, -n, -b, -t, --password, --include], command_options: -TT }
- { names: unzip, with: [-l, -t, -p, -c, -v, -z, -Z], operands: words }
- { names: unzip, operands: unpack, skip: 1, into: -d, values: [-P, -x] }
- { names: [7z a, 7za a, 7zz a, rar a], operands: pack, skip: 1, recursive: always, removes: -sdel, switches: -sdel, attached: -p }
- { names: [7z x, 7za x, 7zz x, 7z e, 7za e, 7zz e], operands: unpack, skip: 1, into: -o, attached: -p }
- { names: [7z l, 7za l, 7zz l, 7z t, jar tf, jar tvf], operands: words }
- { names: [gzip, gunzip, bzip2, xz, zstd], with: [-l, --list, -t, --test], operands: words }
- { names: [gzip, gunzip, pigz, bzip2, xz, zstd], with: [-c, --stdout], operands: read }
- { names: gunzip, operands: unpack, suffix: .gz }
- { names: [gzip, pigz], with: [-d, --decompress], operands: unpack, suffix: .gz }
- { names: [bzip2, xz, zstd], with: [-d, --decompress] }
- { names: [gzip, pigz], operands: pack, suffix: .gz, recursive: -r }
- { names: bzip2, operands: pack, suffix: .bz2 }
- { names: xz, operands: pack, suffix: .xz }
- { names: zstd, operands: pack, suffix: .zst, writes: -o }
- { names: gpg, with: [-c, --symmetric, -e, --encrypt], operands: pack, suffix: .gpg, writes: [-o, --output],
    values: [-r, --recipient, --passphrase, --passphrase-file, --cipher-algo] }

# Wrappers.
- { names: sudo, with: [-e, --edit], operands: edit, privileged: true }
- names: [sudo, doas, pkexec, run0]
  operands: command
  privileged: true
  values: [-u, -g, -p, -C, -R, -T, -U, -r, -t, --user, --group, --prompt]
  switches: [-E, -H, -n, -S, -i, -s, -k, -b, -A, -P, --preserve-env, --non-interactive, --login, --stdin]
  chdir: [-D, --chdir]
- { names: runuser, with: [-u, --user], operands: command, privileged: true, values: [-u, --user] }
- { names: [su, runuser], operands: command, privileged: true, skip: 9, code: [-c, --command], values: [-s, -g, --shell],
    switches: ["-", -l, -m, -p, --login] }
- { names: [gosu, su-exec], operands: command, privileged: true, skip: 1 }
- { names: env, operands: command, values: [-u, --unset], switches: ["-", -i, "-0", -v, --ignore-environment],
    chdir: [-C, --chdir], code: [-S, --split-string] }
- { names: [timeout, gtimeout], operands: command, skip: 1, values: [-s, -k, --signal, --kill-after],
    switches: [-v, --foreground, --preserve-status, --verbose] }
- { names: [command, builtin, nohup, unbuffer, busybox, toybox, chronic, cross-env, corepack, noglob, winpty, fakeroot, eatmydata,
    proxychains, proxychains4, torsocks], operands: command, switches: [-p, -q] }
- { names: exec, operands: command, values: -a, switches: [-c, -l] }
- { names: time, operands: command, values: [-f, --format], writes: [-o, --output], switches: [-p, -v, -l, -a, --verbose] }
- { names: nice, operands: command, values: [-n, --adjustment] }
- { names: ionice, operands: command, values: [-c, -n, --class, --classdata], switches: -t }
- { names: stdbuf, operands: command, values: [-i, -o, -e, --input, --output, --error] }
- { names: setsid, operands: command, switches: [-f, -w, -c, --fork, --wait, --ctty] }
- { names: caffeinate, operands: command, values: [-t, -w], switches: [-d, -i, -m, -s, -u] }
- { names: xvfb-run, operands: command, values: [-n, -s, -e, -f, -w, --server-args], switches: [-a, --auto-servernum] }
- { names: [strace, ltrace], operands: command, values: [-e, -p, -s, -u], writes: -o, switches: [-f, -c, -t, -T, -y, -q] }
- { names: [unshare, nsenter, prlimit, setpriv, numactl, firejail, bwrap, systemd-run, systemd-inhibit, valgrind, perf stat,
    perf record, dbus-run-session, dotenvx run], operands: command }
- { names: flock, operands: command, skip: 1, code: [-c, --command], values: [-w, -E, --timeout, --conflict-exit-code],
    switches: [-n, -x, -s, -u, -o, --nonblock] }
- { names: taskset, operands: command, skip: 1, switches: [-c, -a, --cpu-list, --all-tasks] }
- { names: chrt, operands: command, skip: 1, switches: [-f, -r, -b, -i, -o] }
- { names: [chroot, faketime, direnv exec, aws-vault exec, envdir, rustup run], operands: command, skip: 1 }
- { names: [hyperfine, concurrently, at, batch, nodemon], operands: commands, code: [--prepare, --setup, --cleanup, --exec] }
- { names: entr, operands: command, switches: [-c, -d, -n, -p, -r, -s, -z] }
- { names: watchexec, operands: command, values: [-e, -w, -i, --exts, --watch], switches: [-r, --restart] }
- { names: script, operands: command, skip: 1, code: [-c, --command], switches: [-q, -e, -f, -a] }
- { names: nix-shell, operands: command, skip: 9, code: [--run, --command], values: -p }
- names: [npx, bunx, npm exec, npm x, bun x, yarn exec, yarn dlx]
  operands: command
  code: [-c, --call]
  values: [-p, --package]
  switches: [-y, --yes, --no, --no-install, -q, --quiet, --bun]
- { names: [pnpm exec, pnpm dlx, pnpx], operands: command, values: --package, switches: [-c, --shell-mode] }
- { names: "uv run -", operands: script, language: python }
- names: [uvx, uv run, uv tool run]
  operands: command
  values: [-p, -w, --python, --package, --with, --with-requirements, --from, --project, --group, --extra, --env-file]
  switches: [-q, -m, --quiet, --frozen, --locked, --no-sync, --no-project, --isolated, --all-extras, --no-dev, --active]
  chdir: --directory
- { names: [poetry run, pipenv run, pdm run, hatch run, pipx run, rye run, pixi run, bundle exec, doppler run, op run,
    infisical run, devbox run, pyenv exec, rbenv exec, asdf exec, composer exec, dotnet tool run, stack exec, cabal exec, opam exec,
    volta run, fnm exec, nvm exec, rvm do, xcrun, dbus-launch, chamber exec, berglas exec, envchain], operands: command, code: --command,
    values: [--project, --config, --env-file, --spec] }
- { names: [conda run, mamba run, micromamba run], operands: command, values: [-n, -p, --name, --prefix],
    switches: --no-capture-output }
- { names: [lerna exec, yarn workspaces foreach], operands: command, values: [--scope, --include, --exclude] }
- { names: dotenv list, operands: words }
- { names: dotenv run, operands: command }
- { names: dotenv, operands: command, values: [-e, -f, -v] }
- { names: [nix develop, nix shell], runs: [-c, --command] }
- { names: [mise exec, mise x], operands: command, skip: 9, code: [-c, --command], runs: "--" }
- names: [xargs, gxargs]
  operands: each
  values: [-I, -J, -n, -P, -L, -d, -s, -E, -a, --max-args, --max-procs, --delimiter, --max-chars, --arg-file, --process-slot-var]
  attached: [-i, -l, -e, --replace, --max-lines, --eof]
  switches: ["-0", -r, -t, -p, -x, -o, --null, --no-run-if-empty, --verbose]
  passes: whole
- names: parallel
  operands: each
  values: [-I, -n, -N, -P, -L, -d, -s, -j, -a, -S, --jobs, --max-args, --max-procs, --delimiter, --arg-file, --halt, --joblog,
    --colsep, --timeout, --delay, --retries]
  attached: --replace
  switches: ["-0", -q, -k, -X, -m, -u, -v, --null, --quote, --keep-order, --bar, --eta, --progress, --tag, --will-cite]
  passes: whole
- { names: [tmux new, tmux new-session, tmux new-window, tmux split-window, tmux send-keys, tmux send, tmux run-shell],
    operands: shell, values: [-s, -t, -n, -c], switches: [-d, -h, -v] }
- { names: screen, operands: command, values: -S, switches: [-d, -m, -D, -L] }
- { names: [pwsh, powershell], operands: script, language: powershell, long_options: true }
- { names: cmd, operands: script, language: cmd }
- { names: wsl, with: [--unregister, --shutdown, --terminate, --install, --import, --export] }
- { names: wsl, operands: command, values: [-d, --distribution, -u, --user, --shell-type], switches: [-e, --exec], chdir: --cd }
- { names: watch, operands: shell, values: [-n, --interval], switches: [-d, -t, -x, -c, -g, -e] }
- { names: [eval, trap], operands: shell }

# Programs that run a command on another machine, or in a container.
- names: [ssh, autossh]
  operands: shell
  remote: true
  effect: network
  skip: 1
  values: [-p, -l, -F, -J, -L, -R, -D, -B, -b, -c, -E, -m, -S, -W]
  switches: [-t, -T, -A, -q, -v, -n, -N, -f, -C, -X, -Y]
  credentials: -i
  settings: -o
  command_settings: &ssh_commands [proxycommand, localcommand, knownhostscommand]
- { names: ansible, operands: command, remote: true, skip: 9, code: [-a, --args], values: [-i, -m], dry_run: [-C, --check] }
- { names: [gcloud compute ssh, vagrant ssh, fly ssh console], operands: command, remote: true, skip: 9,
    code: [-c, -C, --command], runs: "--" }
- { names: [pssh, parallel-ssh, pdsh, clush, adb shell], operands: shell, remote: true, values: [-h, -H, -l, -w, -g] }
- { names: salt, operands: shell, remote: true, skip: 2 }
- { names: sshpass, operands: command, values: [-p, -f, -d, -P], switches: -e }
- names: [docker exec, podman exec, docker run, podman run, docker container exec, docker container run, nerdctl exec,
    nerdctl run, docker compose exec, docker compose run, docker-compose exec, docker-compose run]
  operands: command
  remote: true
  skip: 1
  values: [-e, -u, -w, -v, -p, -l, -m, --env, --env-file, --user, --workdir, --volume, --mount, --name, --network, --platform,
    --entrypoint, --publish, --pid, --label, --memory, --cpus, --gpus, --add-host, --cap-add, --restart, --hostname, --tmpfs]
  switches: [-i, -t, -d, -T, --rm, --init, --privileged, --interactive, --tty, --detach, --read-only, --no-deps]
- { names: [kubectl exec, oc exec], operands: command, remote: true, skip: 1, values: [-c, --container],
    switches: [-i, -t, -q, --stdin, --tty] }
- { names: [kubectl run, kubectl debug], operands: command, remote: true, skip: 9, runs: "--" }
- { names: [heroku run, railway run], operands: command, remote: true, values: [-a, --app] }

# Interpreters.
- { names: [node, ruby, php], with: -v, alone: true, operands: words }
- { names: [python, perl], with: -V, alone: true, operands: words }
- { names: java, with: -version, alone: true, operands: words, switches: -version }
- { names: go env, with: [-w, -u] }
- { names: [sh, bash, zsh, dash, ksh], with: -n, operands: measure, check: lint, quiet: true }
- { names: [sh, bash, zsh, dash, ksh, ash, fish, mksh, csh, tcsh], operands: script, language: shell, code: -c,
    values: [-o, -O, +o, +O, --rcfile, --init-file],
    switches: [-e, -u, -x, -l, -i, -s, -v, +e, +u, +x, --login, --norc, --noprofile, --posix] }
- { names: [source, "."], operands: script, language: shell }
- { names: [python, pypy, py], operands: script, language: python, code: -c, module: -m, values: [-W, -X],
    switches: [-u, -B, -E, -I, -O, -s, -S, -q] }
- { names: [node, tsx], with: --test, check: test }
- { names: node, with: [--check, -c], operands: measure, check: lint, quiet: true }
- { names: [node, nodejs, tsx, ts-node, deno run], operands: script, language: javascript, code: [-e, -p, --eval, --print],
    values: [-r, --require, --import, --loader] }
- { names: bun, with: [-e, --eval], operands: script, language: javascript, code: [-e, --eval] }
- { names: [perl, ruby], with: -i, operands: edit, skip: 1, skip_unless: [-e, -E] }
- { names: [perl, ruby], operands: script, language: perl, code: [-e, -E], values: [-I, -M, -r] }
- { names: php, with: -l, operands: measure, check: lint }
- { names: php, operands: script, language: perl, code: -r, values: [-d, -c, -S, -t] }
- { names: [lua, luajit, Rscript, R, julia, elixir, groovy], operands: script, language: perl, code: -e }
- { names: java, with: -jar, operands: script, long_options: true, switches: -jar }
- { names: deno eval, operands: statements, language: javascript }

# Git.
- names: git
  values: [--git-dir, --work-tree, --namespace, --config-env]
  switches: [-p, -P, --no-pager, --paginate, --bare, --no-optional-locks, --literal-pathspecs, --no-replace-objects]
  chdir: -C
  settings: -c
  command_settings: ["core.{pager,editor,sshcommand,fsmonitor,askpass,gitproxy,alternaterefscommand}", "pager.*",
    sequence.editor, diff.external, "*.{textconv,command,cmd,driver,helper,program,uploadpack,receivepack,packobjectshook}",
    "filter.*.{clean,smudge,process}", interactive.difffilter]
  command_variables: [GIT_SSH_COMMAND, GIT_PAGER, GIT_EDITOR, GIT_SEQUENCE_EDITOR, GIT_EXTERNAL_DIFF, GIT_ASKPASS]
- { names: git clean, dry_run: -n, values: [-e, --exclude], switches: --force }
- { names: git add, dry_run: -n }
- { names: [git prune, git worktree prune, git remote prune], dry_run: -n }
- { names: git submodule foreach, operands: shell, switches: [--recursive, -q, --quiet] }
- { names: git bisect run, operands: command }
- { names: git difftool, command_options: [-x, --extcmd] }
- { names: git filter-branch, command_options: [--tree-filter, --setup] }
- { names: [git diff, git show, git log, git blame, git annotate, git whatchanged], operands: history,
    values: [-L, --grep, --author, --since, --until], switches: -c, probe: true, writes: --output }
- { names: [git log, git show, git diff], values: [-n, -S, -G] }
- names: [git status, git rev-parse, git rev-list, git merge-base, git ls-tree, git ls-remote, git cat-file,
    git describe, git shortlog, git show-ref, git for-each-ref, git check-ignore, git stash list, git stash show,
    git worktree list, git remote get-url, git remote show, git diff-tree, git name-rev, git diff-index, git diff-files,
    git count-objects, git cherry, git range-diff, git show-branch, git check-attr, git var, git version, git help,
    git verify-commit, git verify-tag, git submodule status, git submodule summary, git notes list, git notes show,
    git bisect log, git lfs ls-files, git lfs status, git sparse-checkout list, git config get, git config list]
  operands: words
  probe: true
- { names: git branch, with: [-d, -D, -f, -m, -M, -c, -C, -u, --delete, --force, --move, --copy, --set-upstream-to,
    --unset-upstream, --edit-description], switches: [-c, --delete, --force] }
- { names: [git tag, git reflog, git branch, git remote, git submodule], alone: true, operands: words }
- { names: git tag, with: [-l, --list, --contains, --points-at, --merged, --no-merged, -n, -v], operands: words }
- { names: git reflog show, operands: words }
- { names: [git reflog expire, git reflog delete], dry_run: -n }
- { names: git ls-files, operands: list, switches: -c }
- { names: git branch, with: [--show-current, -l, --list, --contains, --no-contains, --merged, --no-merged, --points-at, -a, -r,
    -v, --all, --remotes, --sort, --format], operands: words }
- { names: git symbolic-ref, with: [-d, --delete] }
- { names: git symbolic-ref, max_operands: 1, operands: words }
- { names: git config, with: [--get, --get-all, --get-regexp, --get-urlmatch, --list, -l], operands: words, probe: true }
- { names: git config, with: [--unset, --unset-all, --remove-section, -e, --edit] }
- { names: [git config edit, git config set, git config unset, git config remove-section] }
- { names: git config, max_operands: 1, operands: words, probe: true, values: [-f, --file, --type, --default],
    switches: [--global, --local, --system, --worktree, --bool, --int, --show-origin] }
- { names: git checkout, with: [-b, -B], values: [-b, -B] }
- { names: git switch, with: [-c, --create], values: [-c, --create] }
- { names: git restore, with: [--worktree, -W], operands: restore }
- { names: git restore, with: [--staged, -S] }
- { names: [git checkout, git restore], with: --pathspec-from-file, alters: checkout }
- { names: [git checkout, git restore], operands: restore, alters: checkout, values: [-s, --source], switches: --force }
- { names: git rm, with: --cached }
- { names: git rm, operands: delete, recursive: -r, dry_run: -n }
- { names: [git stash pop, git stash apply], alters: unstash }
- { names: [git stash drop, git stash clear] }
- { names: [git stash, git stash push, git stash save], alters: stash, values: [-m, --message],
    switches: [-u, -a, -k, -q, -p, --include-untracked, --keep-index] }
- { names: git switch, alters: checkout, values: [-C, --force-create], switches: [--force, --discard-changes] }
- { names: git reset, alters: checkout, switches: --hard }
- { names: git rebase, alters: checkout, command_options: [-x, --exec] }
- { names: [git merge, git cherry-pick, git revert], alters: checkout, values: -m }
- { names: [git pull, git am], alters: checkout }
- { names: [git commit, git tag], values: [-m, -F, --message] }
- { names: git archive, writes: [-o, --output] }
- { names: git clone, operands: metadata, skip: 1, effect: network, command_options: [-u, --upload-pack],
    values: [-b, -o, -j, --branch, --depth, --origin, --filter, --reference, --jobs] }
- { names: git fetch, effect: network, command_options: --upload-pack }
- { names: git push, effect: network, dry_run: -n, values: [-o, --push-option, --repo], command_options: [--receive-pack, --exec],
    switches: [--force, --force-with-lease, --delete, --mirror, --prune] }

# The network.
- names: curl
  with: [-d, --data, --data-raw, --data-binary, --data-ascii, --data-urlencode, --json, -F, --form, --form-string, -T,
    --upload-file]
  effect: mutate
  operands: url
  writes: &curl_writes [-o, --output]
  saves: &curl_saves [-O, --remote-name, --remote-name-all]
  into: --output-dir
  reads: [-T, --upload-file]
  credentials: &curl_credentials [-H, -u, -b, -E, --header, --user, --cookie, --cert, --key, --cacert, --netrc-file,
    --oauth2-bearer]
  values: [-X, -d, -w, -A, -F, -m, -e, -x, -r, -C, -K, -D, -c, --dump-header, --cookie-jar, --request, --data, --data-raw, --data-binary, --data-ascii,
    --data-urlencode, --form, --form-string, --json, --max-time, --connect-timeout, --retry, --retry-delay, --retry-max-time,
    --proto, --write-out, --user-agent, --referer, --resolve, --url, --url-query, --proxy, --noproxy, --range, --config,
    --limit-rate, --max-redirs, --unix-socket, --connect-to, --interface]
- { names: curl, with: [-X=GET, -X=HEAD, -X=OPTIONS, --request=GET, --request=HEAD], operands: url, writes: *curl_writes,
    saves: *curl_saves, into: --output-dir, credentials: *curl_credentials }
- { names: curl, with: [-X, --request], effect: mutate, operands: url, writes: *curl_writes, credentials: *curl_credentials }
- { names: curl, operands: url, writes: *curl_writes, saves: *curl_saves, into: --output-dir, credentials: *curl_credentials }
- { names: wget, with: [--post-data, --post-file, --body-data, --body-file, --method], effect: mutate, operands: url,
    writes: &wget_writes [-O, --output-document], reads: [--post-file, --body-file], credentials: --header }
- { names: wget, with: --spider, operands: url, credentials: --header }
- { names: wget, operands: url, saves: always, writes: *wget_writes, into: [-P, --directory-prefix], credentials: --header,
    values: [-T, -t, -U, -w, -i, -o, --post-data, --body-data, --method, --timeout, --tries, --user-agent, --user, --password] }
- { names: [aria2c, axel, wget2], operands: url, saves: always, writes: [-o, --out], into: [-d, --dir] }
- { names: [http, https, xh, xhs], effect: network, request_items: true, credentials: [-a, --auth, --cert, --cert-key] }
- { names: [nc, ncat, netcat], operands: socket, code: [-e, -c, --exec, --sh-exec], values: [-p, -w, -q, -s, -i, -x] }
- { names: [socat, telnet], operands: socket }
- { names: [sftp, ftp, lftp, tftp, smbclient], operands: statements, effect: network, code: [-e, -c], credentials: -i }
- { names: [sendmail, msmtp], effect: network }
- { names: http.server, with: [-d, --directory], effect: network, reads: [-d, --directory] }
- { names: [mail, mailx, mutt], effect: network, reads: [-a, -A, --attach], values: -s }
- { names: [croc send, wormhole send, ffsend upload, pastebinit, gh release upload, gh release create, gh gist edit,
    glab snippet create, mc pipe, azcopy copy], operands: measure, effect: network, recursive: always }
- { names: gh, effect: network, subcommands: 2, values: [-R, --repo, -b, --body, --title, --jq], reads: --body-file }
- { names: [gh issue create, gh issue comment, gh pr create, gh pr comment], effect: network, reads: [-F, --body-file], values: -t }
- { names: gh api, with: [-X=GET, --method=GET], operands: words, effect: network }
- { names: gh api, with: [-X, --method, -f, -F, --field, --raw-field, --input], effect: network, reads: --input,
    credentials: [-H, --header], values: [-X, --method, -f, -F, --field, --raw-field, -q, -t] }
- { names: [gh api, gh pr view, gh pr list, gh pr diff, gh pr checks, gh pr status, gh issue view, gh issue list, gh issue status,
    gh run view, gh run list, gh run watch, gh repo view, gh repo list, gh release view, gh release list, gh search, gh status,
    gh workflow list, gh workflow view, gh label list, gh auth status, gh secret list], operands: words, effect: network }
- { names: gh gist create, operands: read, effect: network, values: [-d, --desc, -f, --filename] }
- { names: scp, operands: sync, recursive: -r, values: [-P, -F, -J, -l, -c, -S], credentials: -i, settings: -o,
    command_settings: *ssh_commands }
- names: rsync
  operands: sync
  recursive: [-r, -a, --archive, --recursive]
  mirrors: [--del, --delete, --delete-before, --delete-during, --delete-delay, --delete-after, --delete-excluded,
    --delete-missing-args]
  removes: --remove-source-files
  dry_run: [-n, --list-only]
  excludes: --exclude
  command_options: [-e, --rsh]
  values: [-f, -T, -B, -M, --include, --exclude-from, --include-from, --files-from, --filter, --rsync-path, --chmod, --chown,
    --port, --bwlimit, --timeout, --log-file, --link-dest, --backup-dir, --suffix, --max-size, --password-file]
- { names: [aws s3 cp, gsutil cp, gcloud storage cp, s3cmd put, s3cmd get], operands: sync, recursive: [-r, -R, --recursive],
    excludes: --exclude }
- { names: [aws s3 mv, gsutil mv, gcloud storage mv], operands: sync, recursive: [-r, --recursive], removes: always }
- { names: [aws s3 sync, s3cmd sync, gcloud storage rsync], operands: sync, recursive: always, excludes: --exclude,
    mirrors: [--delete, --delete-removed, --delete-unmatched-destination-objects] }
- { names: gsutil rsync, operands: sync, recursive: always, mirrors: -d, dry_run: -n, values: -x }
- { names: [rclone copy, rclone copyto], operands: sync, recursive: always, excludes: --exclude, dry_run: -n }
- { names: [rclone move, rclone moveto], operands: sync, recursive: always, removes: always, dry_run: -n }
- { names: rclone sync, operands: sync, recursive: always, excludes: --exclude, mirrors: always, dry_run: -n }
- { names: [kubectl cp, oc cp], operands: sync, recursive: always, values: [-c, --container] }
- { names: rclone rcat, effect: network }
- { names: aws s3api put-object, effect: network, reads: --body }
- { names: [az storage blob upload, az storage blob upload-batch, az storage file upload], effect: network,
    reads: [-f, --file, -s, --source] }

# Database clients.
- { names: [psql, pgcli], operands: statements, code: [-c, --command], reads: [-f, --file],
    values: [-h, -p, -U, -d, -v, -F, -P, --host, --port, --username, --dbname, --set] }
- { names: [mysql, mariadb, mycli], operands: statements, code: [-e, --execute], values: [-h, -P, -u, -D, -S], attached: -p }
- { names: [sqlite3, duckdb], operands: statements, long_options: true, code: [-cmd, -c, -s], reads: -init }
- { names: [sqlcmd, cqlsh, clickhouse-client, clickhouse client, cockroach sql, bq query, snowsql, usql, trino, turso db shell,
    wrangler d1 execute, prisma db execute], operands: statements, code: [-c, -e, -q, -Q, --query, --execute, --command], values: [-S, -U, -P, -d] }
- { names: [mongo, mongosh], operands: statements, code: --eval }
- { names: [redis-cli, valkey-cli], operands: statements, values: [-h, -p, -n, -a, -u, -s, -r, -i, --user, --pass, --pattern,
    --cacert, --cert, --key, --sni], switches: [-c, -x, --tls, --raw, --no-auth-warning, --scan], subcommands: 1 }

# Tools for containers, clusters and clouds.
- { names: [docker, podman], subcommands: 2, values: [-H, --host, --context, --config, --log-level], switches: [-D, --debug, --tls] }
- names: [docker compose, docker-compose, podman compose, podman-compose]
  values: [-f, -p, --file, --project-name, --project-directory, --profile, --env-file, --ansi, --progress, --parallel]
  switches: [--compatibility, --verbose]
- { names: [docker compose rm, docker-compose rm], switches: [-f, --volumes] }
- names: [kubectl, oc]
  subcommands: 2
  values: [-n, -l, -o, -s, --namespace, --context, --cluster, --user, --server, --token, --as, --kubeconfig, --request-timeout,
    --output, --selector, --replicas, --filename]
  switches: [-A, --all, --all-namespaces, --force, --insecure-skip-tls-verify]
- { names: [helm, flux, argocd], subcommands: 2, values: [-n, -o, --namespace, --kube-context, --kubeconfig, --output],
    switches: --debug }
- { names: [docker compose logs, docker-compose logs], operands: words, switches: -f }
- names: [docker ps, docker images, docker logs, docker inspect, docker info, docker version, docker top, docker stats,
    docker port, docker diff, docker history, docker search, docker image ls, docker image inspect, docker image history,
    docker container ls, docker container inspect, docker container logs, docker volume ls, docker volume inspect,
    docker network ls, docker network inspect, docker context ls, docker context show, docker system df, docker system info,
    docker manifest inspect, docker compose ps, docker compose ls, docker compose top, docker compose images,
    docker compose version, docker-compose ps, podman ps, podman images, podman logs, podman inspect, podman info,
    kubectl get, kubectl describe, kubectl logs, kubectl top, kubectl explain, kubectl version, kubectl diff, kubectl events,
    kubectl cluster-info, kubectl api-resources, kubectl api-versions, kubectl auth can-i, kubectl auth whoami,
    kubectl config view, kubectl config current-context, kubectl config get-contexts, kubectl rollout status,
    kubectl rollout history, oc get, oc describe, oc logs, helm list, helm ls, helm status, helm get, helm history, helm show,
    helm search, helm version, helm repo list, terraform show, terraform output, terraform version, terraform graph,
    terraform state list, terraform state show, terraform workspace list, terraform workspace show, tofu show, tofu output,
    tofu state list, aws s3 ls, aws sts get-caller-identity, gcloud config list, gsutil ls, az account show, rclone ls,
    systemctl status, systemctl show, systemctl cat, systemctl is-active, systemctl is-enabled, systemctl list-units,
    systemctl list-timers, systemctl list-unit-files]
  operands: words
- { names: [docker compose config, docker-compose config], operands: words, writes: [-o, --output] }
- { names: mix do, many_tasks: true }
- { names: helm template, operands: words, writes: --output-dir }
- { names: journalctl, with: [--vacuum-time, --vacuum-size, --vacuum-files, --rotate, --flush] }
- { names: journalctl, operands: words }
- { names: crontab, with: -l, operands: words }
- { names: [terraform, tofu, terragrunt], subcommands: 2, long_options: true, values: [-var, -var-file, -target, -out],
    switches: [-auto-approve, -no-color, -destroy] }
- { names: aws, subcommands: 2, values: [--profile, --region, --endpoint-url, --output, --query],
    switches: [--no-cli-pager, --debug] }
- { names: [gcloud, az, gsutil, bq, doctl], subcommands: 3, values: [--project, --subscription, --zone, --region],
    switches: [-q, -m, --quiet] }
- { names: [pulumi, cdk, serverless, sls, heroku, fly, flyctl, vercel, netlify, wrangler, firebase, supabase], subcommands: 2,
    values: [--stack, --stage, --app, --cwd] }
- { names: [eksctl, kind, minikube, kubeadm, sam, vagrant, hcloud, linode-cli, openstack, rclone, mc, s3cmd, railway, glab, vault,
    consul, nomad, velero, oci, scw, civo, ibmcloud, pscale, neonctl, turso, atlas, databricks, k3d], subcommands: 2 }
- { names: [zfs, zpool, wipefs], dry_run: -n }
- { names: ansible-playbook, dry_run: [--check, -C, --syntax-check, --list-hosts] }
- { names: [prisma, drizzle-kit, sequelize, sequelize-cli, knex, typeorm, alembic, flyway, liquibase, dbmate, diesel,
    sqlx, rails, django-admin, twine, lerna, changeset, semantic-release, snaffle, mkfs], values: [--schema, -c, --config] }
- { names: systemctl, values: [-H, -M, -t, --host, --machine, --type], switches: [--user, --now, --no-pager, -q, --quiet] }

# Stopping services.
- names: [docker stop, docker kill, docker compose down, docker compose stop, docker-compose down,
    docker-compose stop, systemctl stop, brew services stop, pg_ctl stop]
  alters: outage

# Installing dependencies, and asking about them.
- { names: [apt, apt-get], dry_run: [-s, --simulate], values: [-o, -t], switches: [-y, -q, --yes] }
- names: [pip install, pip uninstall, uv add, uv remove, uv sync, uv pip install, poetry add, poetry install,
    poetry update, conda install, npm install, npm i, npm ci, npm uninstall, npm update, pnpm add, pnpm install,
    pnpm i, pnpm remove, pnpm update, yarn add, yarn install, yarn remove, yarn upgrade, bun add, bun install,
    bun remove, bun update, cargo add, cargo remove, cargo update, go get, go mod tidy, bundle install,
    gem install, composer install, composer require, apt install, apt-get install, brew install]
  alters: install
- { names: [npm audit, pnpm audit], with: --fix, alters: install }
- { names: [npm audit, pnpm audit, yarn audit, npm version], alone: true, operands: words }
- { names: [npm audit, npm version, npm config, npm pkg, pnpm config, yarn config] }
- names: [pip list, pip show, pip freeze, pip check, pip index, pip config list, uv pip list, uv pip show, uv pip freeze, uv tree,
    poetry show, poetry env info, conda list, conda info, conda env list, npm ls, npm list, npm ll, npm view, npm info, npm show,
    npm outdated, npm explain, npm why, npm search, npm root, npm prefix, npm whoami, npm query, npm config get, npm config list,
    npm pkg get, pnpm ls, pnpm list, pnpm why, pnpm outdated, pnpm view, pnpm info, pnpm root, pnpm config get, yarn list,
    yarn why, yarn info, yarn outdated, yarn config get, bun pm ls, bun outdated, cargo tree, cargo metadata, cargo search,
    cargo info, cargo version, cargo locate-project, rustup show, go env, go list, go doc, go version, go mod graph, go mod why,
    gem list, gem info, bundle list, bundle show, bundle info, bundle outdated, composer show, composer outdated, composer why,
    brew list, brew info, brew search, brew outdated, brew deps, apt list, apt show, apt search, apt policy, dotnet list]
  operands: words
- { names: dpkg, with: [-l, -L, -s, -S, --list, --listfiles, --status, --search], operands: words }
- { names: poetry, chdir: [-C, --directory] }
- { names: [pip, uv, poetry], switches: [-q, -v, --quiet, --verbose] }

# Tests.
- { names: [pytest, py.test], with: [--collect-only, --co, --fixtures], operands: words }
- { names: [pytest, py.test], check: test, narrowed_by: [-k, -m], values: [-p, -c, -n, -o, -W, --tb, --maxfail] }
- { names: cargo, values: [--features, -F, --target, --manifest-path, --profile, -j, --config, --color, -Z],
    switches: [-q, -v, --quiet, --verbose, --offline, --locked, --frozen] }
- { names: cargo test, with: --no-run, check: build }
- { names: [cargo test, cargo t, cargo nextest run, cargo bench], check: test, narrowed_by: [-p, --package, --test] }
- { names: go, long_options: true, chdir: -C, values: [-tags, -count, -timeout, -o, -ldflags, -coverprofile, -p] }
- { names: go test, check: test, narrowed_by: [-run, -bench], command_options: [-exec, -toolexec] }
- names: [jest, vitest, vitest run, mocha, ava, bun test, deno test, playwright test, cypress run]
  check: test
  narrowed_by: [-t, -g, --grep, --testNamePattern]
  values: [--config, --timeout, --reporter]
  mends: -u
- names: [unittest, nosetests, tox, nox, doctest, coverage run, django test, django-admin test, gotestsum, ctest,
    rspec, phpunit, prove, bats, dotnet test, swift test, mix test, bazel test, meson test, flutter test,
    dart test, zig test, rails test, sbt test, stack test, cabal test]
  check: test

# Builds, and runs of the project's code.
- { names: [cargo build, cargo b, cargo check, cargo c, cargo doc], check: build, narrowed_by: [-p, --package] }
- { names: [go build, tsc, vue-tsc, py_compile, compileall], check: build, quiet: true, values: -p }
- { names: go install, check: build, quiet: true, mends: install }
- { names: [cc, gcc, g++, c++, clang, clang++, rustc, javac, kotlinc], check: build, quiet: true, values: [-o, -d, -cp] }
- names: [cmake, ninja, sphinx-build, mkdocs build, vite build, next build, astro build, webpack, dotnet build,
    swift build, mix compile, bazel build, zig build, xcodebuild, docker build]
  check: build
  mends: [install, --install, --push]
- { names: [cargo run, cargo r, go run, dotnet run, java], check: run, values: [-cp, -classpath] }

# Linters, and formatters asked only to check.
- { names: [go vet, staticcheck, eslint, flake8, shellcheck, yamllint, actionlint], check: lint, quiet: true }
- names: [cargo clippy, golangci-lint run, ruff check, mypy, pyright, pylint, biome check, biome lint, biome ci,
    oxlint, astro check, clang-tidy, pre-commit run, terraform validate]
  check: lint
  values: [-c, --config]
  mends: [--apply, --apply-unsafe, --add-noqa, --install-types]
- { names: [rubocop, standardrb], check: lint, values: [-c, --config],
    mends: [-a, -A, -x, --auto-correct, --auto-correct-all, --safe-auto-correct, --auto-gen-config, --regenerate-todo] }
- { names: [cargo fmt, rustfmt, black, ruff format, prettier, isort], with: [--check, --check-only, --diff, --list-different],
    check: lint, quiet: true, mends: -w }
- { names: gofmt, with: -w }
- { names: gofmt, operands: words }

# Task runners: the task's name tells whether it is a check.
- { names: [make, gmake, just], with: [-n, --dry-run, --list], operands: words, dry_run: [-n, --dry-run] }
- { names: [make, gmake], operands: task, many_tasks: true, check: build, chdir: [-C, --directory],
    values: [-f, --file, --makefile, -I, -o, -W], attached: -j }
- { names: [gradle, gradlew], with: -m, operands: words }
- { names: [mvn, mvnw, gradle, gradlew], operands: task, many_tasks: true, long_options: true, values: [-pl, -f, -x],
    narrowed_by: --tests }
- names: [npm, npm run, npm run-script]
  operands: task
  chdir: [--prefix, -C]
  narrowed_by: [-w, --workspace]
  values: [--registry, --loglevel, --userconfig, --cache, --tag, --otp]
  switches: [-s, -g, -q, -y, -ws, --silent, --quiet, --global, --workspaces, --if-present, --ignore-scripts, --json]
  mends: -u
- names: [pnpm, pnpm run]
  operands: task
  chdir: [-C, --dir, --prefix]
  narrowed_by: [--filter, -F]
  switches: [-w, -r, -s, -g, --workspace-root, --recursive, --silent, --global, --parallel, --stream, --if-present]
  mends: -u
- names: [yarn, yarn run, bun, bun run, deno task, turbo, turbo run, nx]
  operands: task
  chdir: --cwd
  narrowed_by: [--filter, -F]
  switches: [-s, --silent, --bun]
  mends: -u
- { names: rake, with: [-T, -D, -P, -W, -n, --tasks, --describe, --prereqs], operands: words }
- { names: just, operands: task, values: [-f, --justfile], chdir: [-d, --working-directory] }
- { names: [task, mise, mise run, rake, composer, composer run, composer run-script], operands: task }
