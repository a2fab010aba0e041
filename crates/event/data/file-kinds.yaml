# What each file is for, by its path. The `file_kinds` setting has the same keys, and adds to these.
# src/file_kind.rs documents the keys.

generated:
  extensions:
    [pyc, pyo, o, obj, class, log, tmp, temp, bak, orig, rej, swp, swo, egg-info, tsbuildinfo, pid, prof, gcda, gcno,
     aux, cache, xcresult, dsym]
  names: "*~"
  # Names that only tools give to folders and files.
  folders:
    [obj, node_modules, bower_components, __pycache__, .pytest_cache, .mypy_cache, .ruff_cache, .hypothesis, .tox, .nox,
     .eggs, .venv, venv, .ipynb_checkpoints, htmlcov, .coverage, .nyc_output, .next, .nuxt, .output, .turbo,
     .parcel-cache, .svelte-kit, .astro, .angular, .vite, .expo, .docusaurus, .eslintcache, .sass-cache,
     storybook-static, playwright-report, test-results, TestResults, .gradle, .cache, .gocache, .build, .dart_tool,
     .stack-work, dist-newstyle, .zig-cache, zig-cache, zig-out, CMakeFiles, CMakeCache.txt, DerivedData, Pods, .bloop,
     .metals, .bsp, .cxx, .kotlin, .wrangler, .aws-sam, elm-stuff, .nx, .swc, dbt_packages, .terraform,
     .terragrunt-cache, .serverless, cdk.out, .DS_Store, Thumbs.db, "cmake-build-*"]
  paths:
    [app/build, bin/Debug, bin/Release, vendor/bundle, bootstrap/cache, public/packs, var/cache,
     storage/framework/cache, storage/framework/views, public/build, Carthage/Build]

output_folders: [target, dist, build, _build, _site, out, deps, coverage, tmp, temp, Temp, .tmp]
source_folders: [src, lib, internal, pkg, cmd, app]

source:
  extensions:
    [rs, go, py, pyi, pyx, js, jsx, mjs, cjs, ts, tsx, mts, cts, java, kt, scala, groovy, c, h, cc, cpp, cxx, hpp, hh,
     cs, fs, swift, m, mm, rb, php, pl, pm, lua, r, jl, dart, ex, exs, erl, hs, ml, clj, zig, nim, sh, bash, zsh, ps1,
     sql, vue, svelte, astro, proto, sol, rhai]

test:
  names: ["*.test.*", "*.spec.*"]
  stems: [test, tests, conftest, "test_*", "*_test", "*_tests", "*_spec", "*Test", "*Tests"]
  folders: [test, tests, testing, __tests__, spec, e2e]

config:
  extensions:
    [json, jsonc, yaml, yml, toml, ini, cfg, conf, xml, properties, gradle, kts, tf, tfvars, mk, cmake, mod, env]
  names: [Makefile, makefile, Dockerfile, Justfile, justfile, Gemfile, CMakeLists.txt, "requirements*"]

document:
  extensions: [md, mdx, markdown, rst, txt, adoc, org, tex]
  names: [README, LICENSE, CHANGELOG, NOTICE, AUTHORS, CONTRIBUTING]

never_output:
  [.git, .env, ".env.*", src, app, test, tests, data, uploads, migrations, "*.db", "*.sqlite", "*.sqlite3", "*.tfstate"]
