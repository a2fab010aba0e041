//! Talks to other services over HTTP: a Snaffle server, a webhook, a collector, a provider of identities.

#[cfg(feature = "oidc")]
pub(crate) mod oidc;
pub(crate) mod outbox;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::Error;

/// One address, with a pool of connections that is set up at its first use.
pub(crate) struct Endpoint {
    url: String,
    uri: Uri,
    patience: Duration,
    agent: OnceLock<Agent>,
}

/// Why a request has not succeeded.
pub(crate) struct Failure {
    /// The status of the answer, if one came.
    pub(crate) status: Option<u16>,
    pub(crate) cause: String,
}

impl Endpoint {
    pub(crate) fn new(url: &str, patience: Duration) -> Result<Self, Error> {
        let uri = url.trim().parse().ok().filter(|uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some()
        });
        let uri = uri
            .ok_or_else(|| Error::Setup("an address must start with http:// or https://".into()))?;
        Ok(Self { url: url.trim().to_owned(), uri, patience, agent: OnceLock::new() })
    }

    /// Its host and port. The rest of a webhook's address is a secret.
    pub(crate) fn name(&self) -> &str {
        let authority = self.uri.authority().map_or("", |authority| authority.as_str());
        authority.rsplit('@').next().unwrap_or_default()
    }

    fn is_loopback(&self) -> bool {
        let host = self.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost"
            || host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback())
    }

    fn is_encrypted(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    fn agent(&self) -> &Agent {
        self.agent.get_or_init(|| {
            let mut roots = Vec::new();
            if self.is_encrypted() {
                let found = rustls_native_certs::load_native_certs().certs;
                roots.extend(found.iter().map(|root| Certificate::from_der(root).to_owned()));
            }
            #[allow(deprecated, reason = "the one with post-quantum keys takes minutes to build")]
            let provider = Arc::new(rustls::crypto::ring::default_provider());
            let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
            let config =
                Agent::config_builder().tls_config(tls.root_certs(RootCerts::from(roots)).build());
            // A redirect could lead a token, or a verdict, elsewhere.
            let config = config
                .max_redirects(0)
                .http_status_as_error(false)
                .timeout_global(Some(self.patience));
            let proxy = if self.is_loopback() { None } else { Proxy::try_from_env() };
            config.proxy(proxy).build().into()
        })
    }

    /// Posts `body` as JSON, or without one, gets. Gives the body of a success.
    pub(crate) fn send(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: Option<&[u8]>,
    ) -> Result<Vec<u8>, Failure> {
        let url = if path.is_empty() {
            self.url.clone()
        } else {
            format!("{}{path}", self.url.trim_end_matches('/'))
        };
        let method = if body.is_some() { "POST" } else { "GET" };
        let mut request = ureq::http::Request::builder().uri(url).method(method);
        for (name, value) in headers.iter().chain(&[("Content-Type", "application/json")]) {
            request = request.header(*name, *value);
        }
        let exchange = || {
            let mut response = match body {
                Some(body) => self.agent().run(request.body(body)?)?,
                None => self.agent().run(request.body(())?)?,
            };
            let limit = 2 * snaffle_event::MAX_EVENT_BYTES as u64;
            let body = response.body_mut().with_config().limit(limit).read_to_vec()?;
            Ok::<_, ureq::Error>((response.status(), body))
        };
        let (status, body) =
            exchange().map_err(|error| Failure { status: None, cause: error.to_string() })?;
        if status.is_success() {
            return Ok(body);
        }
        let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let cause = body["error"].as_str().map_or(format!("it answered {status}"), str::to_owned);
        Err(Failure { status: Some(status.as_u16()), cause })
    }
}
