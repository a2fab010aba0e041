# What counts as a secret. The `secrets` setting has the same keys, and adds to these.

shapes:
  # These are surely credentials, so they are hidden from the model as well as from the ledger.
  - { kind: private key, keywords: "-----BEGIN ", regex: '-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----', secret: block_after }
  - { kind: private key, keywords: "-----END ", regex: '-----END [A-Z0-9 ]*PRIVATE KEY', secret: block_before }
  - { kind: private key, regex: 'Private-Lines: \d+', secret: block_after }
  # A key in PEM that was encoded once more, as Kubernetes does.
  - kind: private key
    keywords: LS0tLS1CRUdJTi
    regex: 'LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURSB|BQUklWQVRFIE|BFQyBQUklWQVRF|BPUEVOU1NIIFBSSVZBVEU)[A-Za-z0-9+/=]{60,}'
  - { kind: private key, regex: 'AGE-SECRET-KEY-1[A-Z0-9]{50,}' }
  - { kind: AWS access key, keywords: [AKIA, ASIA], regex: 'A[KS]IA[A-Z0-9]{16}\b' }
  - kind: AWS secret key
    keywords: [access_key, access-key, accesskey, access key]
    regex: '(?i)access.?key\w*[\\"'']*(?: *[=:>]|\s)\s*[\\"'']*([a-z0-9/+]{40})(?:[^a-z0-9/+]|$)'
  - kind: AWS session token
    keywords: [session_token, sessiontoken]
    regex: '(?i)session.?token[\\"'']* *[=:>] *[\\"'']*([a-z0-9/+=]{100,})'
  - { kind: Azure key, keywords: [AccountKey=, SharedAccessKey=], regex: '\w+=([A-Za-z0-9+/]{43,}=+)' }
  - { kind: GitHub token, keywords: [ghp_, gho_, ghu_, ghs_, ghr_, github_pat_], regex: '(?:gh._|github_pat_)\w{30,}' }
  - { kind: GitLab token, keywords: [glpat-, glrt-, gldt-, glptt-, glcbt-], regex: 'gl[a-z]+-[\w-]{20,}' }
  - { kind: Google API key, regex: 'AIza[\w-]{35}' }
  - { kind: Google token, keywords: [ya29., GOCSPX-, 1//0], regex: '(?:ya29\.(?:c\.)?|GOCSPX-|1//0)[\w-]{20,}(?:\.[\w-]{8,})*' }
  - { kind: Vault token, keywords: [hvs., hvb., hvr.], regex: 'hv[sbr]\.[\w-]{20,}' }
  - { kind: Slack token, keywords: [xox, xapp-], regex: '(?:xox[abeprs]|xapp)-\d[\w-]{20,}' }
  - { kind: Slack webhook, keywords: hooks.slack.com, regex: 'hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})' }
  - { kind: Discord webhook, keywords: api/webhooks/, regex: 'api/webhooks/\d{15,}/([\w-]{50,})' }
  - { kind: Telegram token, keywords: ":AA", regex: ':(AA[\w-]{33})(?:[^\w-]|$)' }
  - { kind: API key, keywords: sk-, regex: 'sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{24,}|[A-Za-z0-9]{32,})' }
  - kind: API key
    keywords: [gsk_, xai-, pplx-, r8_, lin_api_, ntn_, sbp_, dop_v1_, doo_v1_, shpat_, shpss_, shpca_, nfp_, glsa_, NRAK-, PMAK-]
    regex: '(?:gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|do._v1_|shp.._|nfp_|glsa_|NRAK-|PMAK-)[A-Za-z0-9]{24,}[\w-]*'
  - kind: API key
    keywords: [dckr_pat_, ATATT3, sntrys_, sntryu_, tskey-, sq0atp-, sq0csp-, pscale_pw_, pscale_tkn_, AVNS_, dp.st., dp.pt., .atlasv1.]
    regex: '(?:dckr_pat_|ATATT3|sntry._|tskey-[a-z]+-|sq0...-|pscale_[a-z]+_|AVNS_|dp\..t\.(?:\w+\.)?|\.atlasv1\.)[\w=+/-]{18,}'
  - { kind: Databricks token, regex: 'dapi[0-9a-f]{32}' }
  - { kind: Stripe key, keywords: [sk_live_, rk_live_, whsec_], regex: '(?:.k_live|whsec)_[A-Za-z0-9]{16,}' }
  - kind: package token
    keywords: [npm_, pypi-, hf_, rubygems_]
    regex: 'npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{50,}|hf_[A-Za-z0-9]{34}|rubygems_[0-9a-f]{48}'
  - { kind: SendGrid key, keywords: SG., regex: 'SG\.[\w-]{22}\.[\w-]{43}' }
  - { kind: JSON web token, regex: 'eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}' }

  # These may be a test's fixtures, which a model needs, so only the ledger goes without them.
  - kind: token
    keywords: [sk_test_, sk_live_, rk_test_, sk-, ghp_, glpat-, xox, hvs., ya29., hf_, key-]
    regex: '(?:.k_(?:test|live)_|sk-|ghp_|glpat-|xox.-|hvs\.|ya29\.|hf_|key-)(?:[\w-]*[A-Za-z]\d+[A-Za-z][\w-]{8,})'
    ledger_only: true
  # A port and a path are no password, although an `@` may follow them.
  - { kind: password, keywords: "://", regex: '://[^\s:/"'']*:((?:\d*[^\d/\s"''?]|/)[^\s"'']*|\d+)@[\w\[$/]', ledger_only: true }
  - { kind: token, keywords: "://", regex: '://([\w-]{20,})(?::x-oauth-basic|:)?@', ledger_only: true }
  - { kind: token, keywords: hook, regex: 'hooks?(?:\.[\w.-]+)?/(?:[\w@-]+/){0,4}([\w-]*\d[A-Za-z][\w-]{14,})', ledger_only: true }
  - { kind: password, keywords: ["@tcp(", "@unix("], regex: '@(?:tcp|unix)\(', secret: value_before, ledger_only: true }
  - kind: token
    keywords: authorization
    regex: '(?i)authorization[\\"''\]]*\s*(?::|=>?|,)\s*(?:f?[\\"''`]+)?(?:[a-z][\w-]{1,24} +)?(?:\w+=[\\"'']*)?([^\s"''`\\,;]{6,})'
    ledger_only: true
  - { kind: token, keywords: "bearer ", regex: '(?i)bearer +([\w.+/=~|-]*[\d_.=|-][\w.+/=~|-]{4,}|\w{7,}\d|\w{20,})', ledger_only: true }
  - { kind: token, keywords: "basic ", regex: 'Basic +([A-Za-z0-9+/]{10,}=+|[A-Za-z+/]*\d[A-Za-z0-9+/]{12,})', ledger_only: true }
  - { kind: cookie, keywords: cookie, regex: '(?i)cookies?[\\"'']*(?::| |=) *[\\"'']*([\w.-]+=[^\r\n"''\\]+)', ledger_only: true }
  - { kind: password, keywords: "identified ", regex: '(?i)identified (?:with \w+ )?by +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: "pass:", regex: 'pass:', secret: value_after, ledger_only: true }
  - { kind: password, regex: 'ConvertTo-SecureString +(?:-String +)?', secret: value_after, ledger_only: true }
  - kind: password
    keywords: [auth, login, credential]
    regex: '(?i)(?:auth|login|credential)\w*(?: *[=:] *)?[(\[] *["''][^"''\n]*["''] *, *["'']([^"''\n]{6,})["'']'
    ledger_only: true
  - { kind: password, keywords: [$2a$, $2b$, $2y$, $6$, $5$, $apr1$, $argon2], regex: '\$\w+\$[\w$./+=,-]{20,}', ledger_only: true }

  # Programs that take a password behind a short option, or by its position.
  - kind: password
    keywords: [" -u", " --user", " --proxy-user", " --auth", " -a ", " --creds", " --src-creds", " --dest-creds"]
    regex: ' (?:-u|-a |--[\w-]+)[ =]*(?:"[\w.@${}/+-]*:([^"\n]{4,})"|''[\w.@/+-]*:([^''\n]{4,})''|(?:[\w.@${}+\\-]*[A-Za-z}]\w*|"[^"\s]*"):([^\s/"''][^\s"'']{3,})|[\w.@-]+:["'']([^"''\n]{4,}))'
    ledger_only: true
  - kind: password
    keywords: [mysql, mariadb, "7z ", "7za ", "rar "]
    regex: '\w+[\w.-]*(?: +(?:[^\s|;&]+|\\\n))*? +-p'
    secret: value_after
    ledger_only: true
  - kind: password
    keywords: [sshpass, mongo, " login", cqlsh, cypher-shell, "influx ", rabbitmqadmin, "oc login", "twine ", "security "]
    regex: ' ?\w[\w.-]*(?: +(?:[^\s|;&]+|\\\n))*? +-[pw] *'
    secret: value_after
    ledger_only: true
  - kind: password
    keywords: [sqlcmd, "bcp ", "isql ", "zip ", "unzip ", mosquitto_, ipmitool]
    regex: '\w+(?: +(?:[^\s|;&]+|\\\n))*? +-P *'
    secret: value_after
    ledger_only: true
  - { kind: password, keywords: [redis-cli, valkey-cli], regex: '\w+-cli(?: +[^\s|;&]+)*? +(?:-a|AUTH|auth) +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: ldap, regex: 'ldap\w+(?: +(?:[^\s|;&]+|\\\n))*? +-w *', secret: value_after, ledger_only: true }
  - { kind: password, keywords: "openssl ", regex: 'openssl(?: +[^\s|;&]+)*? +(?:-[kK]|-hmac) +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: ssh-keygen, regex: 'ssh-keygen(?: +[^\s|;&]+)*? +-[NP] +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: "snmp", regex: 'snmp\w+(?: +[^\s|;&]+)*? +-[cAX] +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: [smbclient, rpcclient], regex: '\w+(?: +[^\s|;&]+)*? +(?:-U|--user)[ =]*["'']?[^\s%]+%', secret: value_after, ledger_only: true }
  - { kind: password, keywords: "lftp ", regex: 'lftp(?: +[^\s|;&]+)*? +-u *["'']?[^\s,]+,', secret: value_after, ledger_only: true }
  - { kind: password, keywords: [sqlplus, "expdp ", "impdp ", "thin:"], regex: '\w+(?::|(?: +-\w+)* +)["'']?\w+/(\S+)@', ledger_only: true }
  - { kind: password, keywords: "htpasswd ", regex: 'htpasswd(?: +-\w+)+ +(?:\S*[./]\S* +)?[\w@-]+ +', secret: value_after, ledger_only: true }
  - { kind: password, keywords: rabbitmqctl, regex: 'rabbitmqctl +(?:add_user|change_password|authenticate_user) +\S+ +', secret: value_after, ledger_only: true }
  - { kind: token, keywords: ["vault login", "cargo login", "operator unseal"], regex: '\w+ \w+(?: +-\S+)* +([^\s=-][^\s=]{11,}=*)(?:\s|$)', ledger_only: true }
  - { kind: secret, keywords: "secret set ", regex: 'secret set(?: +[^\s|;&]+)*? +(?:-b|--body|--value)[ =]*', secret: value_after, ledger_only: true }
  - { kind: secret, keywords: put-parameter, regex: 'put-parameter(?: +(?:[^\s|;&]+|\\\n))*? +--value[ =]+', secret: value_after, ledger_only: true }
  - { kind: secret, keywords: --from-literal, regex: '--from-literal[ =]+["'']?[\w.-]+=', secret: value_after, ledger_only: true }
  - kind: password
    keywords: ["echo ", "printf "]
    regex: '\w+ +(?:-\w+ +|["'']%s(?:\\n)?["''] +)*(?:''([^''\n]+)''|"([^"\n]+)"|([^\s|"'']+)) *\|[^|;\n]*(?:-stdin|passwd|sudo -S|with-token|login|secrets? |passphrase|kinit)'
    ledger_only: true
  - kind: password
    keywords: [-stdin, with-token, chpasswd, "sudo -S"]
    regex: '[^\n<|;]*<<< *'
    secret: value_after
    ledger_only: true

# A name that has one of these words labels a secret. Several words may be written together, apart, or in camel case.
labels: [password, passwords, passwd, passphrase, pass phrase, passcode, pass, pwd, pw, psk, secret, token, apikey, api key,
  access key, account key, private key, secret key, master key, signing key, encryption key, license key, licence key,
  auth key, app key, client key, subscription key, requirepass, masterauth, storepass, keypass, sshpass, pgpass, authtoken,
  passwort, kennwort, contraseña, senha, wachtwoord, пароль, 密码, パスワード]

# These label a secret only if the value looks random.
weak_labels: [key, keys, secrets, tokens, auth, credential, credentials, creds, cookie, session, sessionid, sid, signature, sig,
  hmac, salt, pepper, seed, pat, jwt, otp, totp, dsn, bearer, login, log in, sign in, passe]

# A name that has one of these after its label is about a secret, and holds none: `token_count`, `password_file`.
about_secrets: [file, files, path, dir, folder, url, uri, endpoint, host, port, name, names, id, ids, arn, ref, env, var, type, kind,
  format, algorithm, alg, count, counts, length, len, size, limit, budget, usage, max, min, ttl, timeout, expiry, expires, expiration,
  lifetime, age, at, date, time, enabled, required, policy, prompt, label, field, header, prefix, pattern, regex, stdin, command, cmd,
  helper, provider, manager, store, error, rate, version, fingerprint, authentication, reset, strength, input, address, symbol, user]

# So is one that has one of these before it: `max_tokens`, `public_key`.
not_secrets: [public, pub, publishable, primary, foreign, sort, partition, cache, idempotency, routing, object, host, max, min, num,
  next, page, continuation, cursor, unexpected, invalid, has, is, no, use, ask]

# Values that stand for no secret.
placeholders: ["true", "false", "null", none, nil, undefined, "yes", "no", "on", "off", str, string, int, number, bool, boolean, bytes,
  required, optional, include, omit, bearer, basic, example, redacted, hidden, missing, invalid, expired, incorrect, unknown, empty]

# Nothing that is written to these files, or read from them, is kept.
files: [.env, ".env.*", "*.env", .envrc, .dev.vars, "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,tfstate,secret,token}",
  "id_{rsa,dsa,ecdsa,ed25519}*", "{,.}{secret,secrets,credentials}", "{,*[._-]}{secret,secrets,credentials}.{json,yml,yaml,toml,tfvars,txt,ini,properties}",
  "{service-account,service_account,serviceAccount}*.json", .netrc, _netrc, .pgpass, .htpasswd, .my.cnf, .git-credentials, .pypirc,
  "{,.}{vault_pass,vault-pass,vault-token,token,password,passwd}{,.txt}", "*[_-]{password,token,secret,key}.txt", ~/.npmrc, ~/.ssh,
  ~/.gnupg, ~/.azure, ~/.config/gcloud, ~/.config/gh/hosts.yml, ~/.kube/config, ~/.docker/config.json, ~/.m2/settings.xml,
  ~/.terraform.d/credentials.tfrc.json, ~/.claude/.credentials.json, ~/.codex/auth.json, "/etc/{,g}shadow", /proc/*/environ]

public_files: ["*.pub", "{known_hosts,authorized_keys}*", ~/.ssh/config, "*.{example,sample,template,tmpl,dist,defaults,schema}{,.*}", "*.md"]

# Any word that these print, or that a command with a label in it prints, is left out if it looks like a password.
programs: [op, bw, lpass, gopass, vault, sops, gpg, age, ansible-vault, doppler, pwgen, openssl rand, wg, base64 -d, base64 --decode,
  "aws ssm get-parameter*", git credential]
