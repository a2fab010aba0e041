//! Who may ask the server what.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::{App, Refusal, Right};

/// No script but the dashboard's own runs, and nothing loads from elsewhere, whatever text agents have put in a page.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; \
    img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// From where the server can be reached. The default is this machine only.
#[derive(Debug, Clone, Default)]
pub struct Reach {
    /// It listens on an address that is not loopback.
    pub is_open: bool,
    /// The names that it goes by, besides `localhost` and its addresses.
    pub names: Vec<String>,
}

impl Reach {
    /// A name other than `localhost` leads here from elsewhere, if only through a proxy.
    pub fn is_beyond_loopback(&self) -> bool {
        self.is_open || !self.names.is_empty()
    }

    /// A web page elsewhere can point its own name at this machine, so a name must be known. An address cannot be so turned.
    fn admits(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self.is_open,
            Err(_) => self
                .names
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|own| own.eq_ignore_ascii_case(name)),
        }
    }
}

/// Refuses a foreign `Host`, and an `Origin` that is not the server's own.
pub async fn protect(State(reach): State<Arc<Reach>>, request: Request, next: Next) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN]
        .map(|name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default()));
    let is_own = |origin: &str| {
        origin
            .split_once("://")
            .zip(host)
            .is_some_and(|((_, origin), host)| origin.eq_ignore_ascii_case(host))
    };
    if !host.is_none_or(|host| reach.admits(host)) || !origin.is_none_or(is_own) {
        return Refusal::new(
            StatusCode::FORBIDDEN,
            "the request's Host or Origin is not this server's",
        )
        .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Lets a request in whose token has any of the `rights`.
pub(super) async fn with_token(
    State((app, rights)): State<(Arc<App>, &'static [Right])>,
    request: Request,
    next: Next,
) -> Response {
    if app.tokens.allow(request.headers(), rights) {
        next.run(request).await
    } else if app.tokens.allow(request.headers(), &[Right::Events, Right::Read]) {
        Refusal::new(
            StatusCode::FORBIDDEN,
            format!("this token may not do that; it takes one with the right {rights:?}"),
        )
        .into_response()
    } else {
        Refusal::new(
            StatusCode::UNAUTHORIZED,
            "send the server's token as `Authorization: Bearer TOKEN`",
        )
        .into_response()
    }
}

pub(super) async fn may_read(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Response {
    if app.tokens.have_cookie_in(request.headers()) {
        return next.run(request).await;
    }
    with_token(State((app, &[Right::Read])), request, next).await
}

/// A browser cannot send the token when it follows a link, so it gets a cookie that lets it read and no more.
pub(super) async fn sign_in(State(app): State<Arc<App>>, headers: HeaderMap) -> impl IntoResponse {
    let cookie = app.tokens.cookie_for(&headers);
    (
        StatusCode::NO_CONTENT,
        cookie.map(|cookie| {
            [(header::SET_COOKIE, format!("{cookie}; Path=/; HttpOnly; SameSite=Strict"))]
        }),
        (),
    )
}
