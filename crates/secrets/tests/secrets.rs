//! Secrets in the forms in which people write them, and what only looks like one.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use snaffle_data::SourceFile;
use snaffle_secrets::{Redactor, Secrets, Sensitivity, redact};

/// `@@` stands for the secret.
const LABELLED: &str = r#"psql postgres://app:@@@db/shop
DB_PASSWORD='@@' make
DB_PASS=@@ make
PGPASSWORD=@@ psql
export API_TOKEN="@@"
{"apiKey": "@@"}
{\"client_secret\":\"@@\"}
curl -H 'Authorization: Bearer @@'
curl -H "Authorization: ApiKey @@" localhost
{"Authorization": "ApiKey @@"}
curl -H 'X-Api-Key: @@' localhost
curl -H 'Cookie: theme=dark; sid=@@' localhost
curl -u admin:@@ localhost
curl -uadmin:@@ localhost
curl 'https://example.com/?access_token=@@&page=2'
mysql -u root -p@@
sudo mysql -p'@@' shop
docker exec db mysqldump -uroot -p@@ shop
sshpass -p @@ ssh host
redis-cli -h cache -a @@ ping
docker login -u ann -p @@ example.com
echo '@@' | docker login --password-stdin
login --password @@
login --client-secret @@ --verbose
keytool -list -storepass @@
openssl pkcs12 -passin pass:@@
CREATE USER app WITH PASSWORD '@@';
CREATE USER app IDENTIFIED BY '@@';
Server=db;User Id=sa;Password=@@;Encrypt=true
app:@@@tcp(db:3306)/shop
  password: @@
spring.datasource.password = @@
<password>@@</password>
<add key="DbPassword" value="@@" />
define('DB_PASSWORD', '@@');
const password: &str = "@@";
client.setPassword("@@")
requests.get(url, auth=("ann", "@@"))
machine example.com login ann password @@
The password for the staging database is @@, so use that.
I set the admin password to `@@`."#;

#[test]
fn a_labelled_value_is_removed_only_from_what_is_stored() {
    let forms =
        LABELLED.lines().chain(["- name: DB_PASSWORD\n  value: @@\n", "Here is the password:\n@@"]);
    let mut kept = Vec::new();
    for form in forms {
        for secret in ["hunter22", "Pa$w0rd!x", "c0rrect/h@rse+9"] {
            let text = form.replacen("@@", secret, 1);
            if redact(&text, Sensitivity::Likely).contains(secret.get(3..8).unwrap()) {
                kept.push(text.clone());
            }
            assert_eq!(redact(&text, Sensitivity::Certain), text);
        }
    }
    assert!(kept.is_empty(), "{kept:#?}");
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    let texts = r#"task-0123456789abcdef0123456789abcdef0123
TOKEN=$GITHUB_TOKEN
PASSWORD="${DB_PASSWORD}"
token = read_token(path)
password = os.environ["DB_PASSWORD"]
password: settings.database.password,
connect(user=user, password=password)
def login(password: str, token: Optional[str]) -> None:
if line == '-----BEGIN RSA PRIVATE KEY-----': return parse(line)
--- PASS: TestTotal (0.00s)
PASS src/cart.test.ts
tests/test_token.py::test_refresh_v2 PASSED
src/auth/token.rs:12:5: error: unused variable
max_tokens=4096 token_count: 123456
PASSWORD_FILE=/run/secrets/db PWD=/home/dev
curl http://localhost:3000/@scope/name?to=ann@example.com
docker run -u 1000:1000 -p 5432:5432 mysql
mysql -u root -p shop
git push -u origin main:release
docker login --password-stdin example.com
Fixed the token refresh in 3fa9c21e7b.
{"error": "Invalid password", "password": null, "idempotency_key": "a1b2c3d4e5f6"}
curl -H "Authorization: Bearer $TOKEN" localhost"#;
    let changed: Vec<_> = texts
        .lines()
        .map(|text| redact(text, Sensitivity::Likely))
        .filter(|text| text.contains("[redacted"))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_vendors_token_is_hidden_from_the_model_even_after_an_escape() {
    let body = "a1B2".repeat(10);
    for start in ["ghp_", "ya29.", "hvs.", "\"SecretAccessKey\": \"", "aws_secret_access_key = "] {
        for before in
            ["", "\x1b[1;32m", "\x1b[m\x1b[K", r"\u001b[0m", r"a\t", r"\x20", "key%3D", "é"]
        {
            let clean = redact(&format!("use {before}{start}{body} now"), Sensitivity::Certain)
                .into_owned();
            assert!(clean.ends_with("] now") && !clean.contains("a1B2"), "{clean:?}");
        }
    }
}

#[test]
fn a_private_key_is_hidden_whatever_stands_before_its_lines() {
    let line = "Mq9".repeat(21);
    let lines = [
        "-----BEGIN RSA PRIVATE KEY-----",
        &line,
        &line,
        &line,
        "Mq9Ab==",
        "-----END RSA PRIVATE KEY-----",
    ];
    assert_eq!(
        redact(&lines.join("\n"), Sensitivity::Certain),
        "-----BEGIN RSA PRIVATE KEY-----[redacted by Snaffle: private key]\n-----END RSA PRIVATE KEY-----"
    );
    for prefix in ["-", "+", "# ", "12:", "certs/old key.pem-12-", "     3\t", "  7→", "    \""] {
        for separator in ["\n", "\r\n", "\\n", " "] {
            for shown in [&lines[..], &lines[..4], &lines[2..]] {
                let key: Vec<_> = shown.iter().map(|line| format!("{prefix}{line}")).collect();
                let text = format!("start\n{}\nend", key.join(separator));
                let clean = redact(&text, Sensitivity::Certain);
                assert!(
                    !clean.contains("Mq9") && clean.starts_with("start") && clean.ends_with("end"),
                    "{clean}"
                );
            }
        }
    }
}

#[test]
fn settings_add_shapes_and_labels() {
    let own = r"{ shapes: [{ kind: Acme key, regex: 'acme_\d{8}' }, { kind: badge, regex: '[A-Z]{2}-(\d{6})' }], labels: door code }";
    let secrets = Secrets::new(SourceFile::new("own", own).parse().unwrap().unwrap());
    assert_eq!(
        secrets.redact("acme_12345678 XY-123456 DOOR_CODE=4711", Sensitivity::Likely),
        "[redacted Acme key] XY-[redacted badge] DOOR_CODE=[redacted secret]"
    );
}

#[test]
fn a_value_that_one_text_shows_to_be_secret_is_removed_from_the_others() {
    let mut input = json!({ "headers": { "Authorization": "ApiKey k3yk3y" }, "args": ["--token", "swordfish"], "note": "k3yk3y" });
    let mut redactor = Redactor::new(Secrets::built_in());
    redactor.learn_json(&input);
    redactor.learn_file("export REGION=north-by-west\nann:letmein\n");
    redactor.clean_json(&mut input);
    assert_eq!(
        input,
        json!({ "headers": { "Authorization": "ApiKey [redacted token]" }, "args": ["--token", "[redacted secret]"], "note": "[redacted token]" })
    );
    assert_eq!(
        redactor.redact("REGION=north-by-west ann:letmein", Sensitivity::Likely),
        "REGION=[redacted credentials] [redacted credentials]"
    );
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_mix_of_labels_and_marks_panics_or_keeps_a_token(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "password", "key", "=", ": ", "\"", "'", "\\", "é", "错", " ", "\n", "://", "@", "$", "(", "mysql -p", "a1b2c3d4", "<", ">",
            "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "@tcp(", " is ",
        ]), 0..24),
    ) {
        let token = format!("ghp_{}", "x9Y".repeat(12));
        let text = format!("{0} {token} {0}", pieces.concat());
        for scope in [Sensitivity::Certain, Sensitivity::Likely, Sensitivity::Suspected] {
            prop_assert!(!redact(&text, scope).contains("x9Yx9Y"));
        }
    }
}
