//! Verifies OpenID Connect tokens against their provider's keys.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde::Deserialize;
use serde_json::Value;
use snaffle_event::{IdToken, Person};

use super::Endpoint;
use crate::Oidc;
use crate::threads::lock;

const PATIENCE: Duration = Duration::from_millis(1500);
/// How old the keys may be before they are fetched again.
const MAX_AGE: Duration = Duration::from_secs(600);
/// The same when a token names a key that is not among them.
const MAX_AGE_WITHOUT_KEY: Duration = Duration::from_secs(10);

pub(crate) struct Verifier {
    provider: Oidc,
    keys: Mutex<Option<(Instant, Vec<Jwk>)>>,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    email: Option<String>,
    #[serde(default)]
    email_verified: Value,
    preferred_username: Option<String>,
}

/// Whoever could change the keys on their way could be anyone, so they come over TLS or from this machine.
fn fetch(place: &str) -> Result<Value, String> {
    let bytes = if place.contains("://") {
        let endpoint = Endpoint::new(place, PATIENCE).map_err(|error| error.to_string())?;
        if !endpoint.is_encrypted() && !endpoint.is_loopback() {
            return Err(format!("{place} must start with https://"));
        }
        endpoint.send("", &[], None).map_err(|failure| failure.cause)
    } else {
        std::fs::read(place).map_err(|error| error.to_string())
    };
    let json = bytes
        .and_then(|bytes| snaffle_event::parse_json(&bytes).map_err(|error| error.to_string()));
    json.map_err(|cause| format!("{place} cannot be read: {cause}"))
}

impl Verifier {
    pub(crate) fn new(provider: Oidc) -> Self {
        Self { provider, keys: Mutex::default() }
    }

    fn fetch_keys(&self) -> Result<Vec<Jwk>, String> {
        let discover = || {
            let issuer = self.provider.issuer.trim_end_matches('/');
            let found = fetch(&format!("{issuer}/.well-known/openid-configuration"))?;
            let url = found["jwks_uri"].as_str().filter(|url| url.contains("://"));
            url.map(str::to_owned).ok_or_else(|| "the issuer names no `jwks_uri`".to_owned())
        };
        let set = fetch(&self.provider.jwks.clone().map_or_else(discover, Ok)?)?;
        // A set may hold keys of other kinds, and for other uses.
        let keys = set["keys"].as_array().into_iter().flatten().filter(|key| key["use"] != "enc");
        let keys = keys.filter_map(|key| Jwk::deserialize(key).ok());
        Ok(keys.filter(|key| DecodingKey::from_jwk(key).is_ok()).collect())
    }

    fn key(&self, id: Option<&String>) -> Result<Jwk, String> {
        let find = |keys: &[Jwk]| {
            keys.iter().find(|key| id.is_none() || key.common.key_id.as_ref() == id).cloned()
        };
        let mut known = lock(&self.keys);
        let is_fresh = known.as_ref().is_some_and(|(fetched, keys)| {
            fetched.elapsed() < if find(keys).is_some() { MAX_AGE } else { MAX_AGE_WITHOUT_KEY }
        });
        if !is_fresh {
            *known = Some((Instant::now(), self.fetch_keys()?));
        }
        let key = known.as_ref().and_then(|(_, keys)| find(keys));
        key.ok_or_else(|| "the provider has no such key".into())
    }

    pub(crate) fn verify(&self, IdToken(token): &IdToken) -> Result<Person, String> {
        let refused = |error: jsonwebtoken::errors::Error| format!("it is refused ({error})");
        let header = jsonwebtoken::decode_header(token.trim()).map_err(refused)?;
        let key = DecodingKey::from_jwk(&self.key(header.kid.as_ref())?).map_err(refused)?;
        if key.family() == AlgorithmFamily::Hmac {
            return Err("a key that is published must not be a shared secret".into());
        }
        let mut validation = Validation::new_for_family(key.family());
        validation.validate_nbf = true;
        validation.set_issuer(&[&self.provider.issuer]);
        validation.set_audience(&[&self.provider.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        let decoded = jsonwebtoken::decode::<Claims>(token.trim(), &key, &validation);
        let claims = decoded.map_err(refused)?.claims;
        let is_verified = claims.email_verified == true || claims.email_verified == "true";
        let email = if is_verified { claims.email } else { None };
        let name = email.or(claims.preferred_username).unwrap_or_else(|| claims.sub.clone());
        Ok(Person { issuer: self.provider.issuer.clone(), subject: claims.sub, name })
    }
}
