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

/// The values of the `Host` header that the server answers to. The default is this machine only.
#[derive(Debug, Clone, Default)]
pub struct AllowedHosts {
    /// It listens on an address that is not loopback.
    pub is_open: bool,
    /// The names that it goes by, besides `localhost` and its addresses.
    pub names: Vec<String>,
}

impl AllowedHosts {
    /// A web page elsewhere can point its own name at this machine, so a name must be known. It cannot do that to an address.
    fn admits(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self.is_open,
            Err(_) if name.eq_ignore_ascii_case("localhost") => true,
            Err(_) => self.names.iter().any(|own| own.eq_ignore_ascii_case(name)),
        }
    }
}

/// Refuses a foreign `Host`, and an `Origin` that is not the server's own.
pub async fn protect(
    State(hosts): State<Arc<AllowedHosts>>,
    request: Request,
    next: Next,
) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN]
        .map(|name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default()));
    let is_own = |origin: &str| {
        let name = origin.split_once("://").map(|(_, name)| name);
        name.zip(host).is_some_and(|(name, host)| name.eq_ignore_ascii_case(host))
    };
    if !host.is_none_or(|host| hosts.admits(host)) || !origin.is_none_or(is_own) {
        let cause = "the request's Host or Origin is not this server's";
        return Refusal::new(StatusCode::FORBIDDEN, cause).into_response();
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

/// What a route asks of a request.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Anyone,
    /// A token with any of these rights.
    Token(&'static [Right]),
    /// A token that may read, or the cookie of a browser that has signed in with one.
    Reader,
}

pub(super) async fn admit(
    State((app, access)): State<(Arc<App>, Access)>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let rights = match access {
        Access::Token(rights) => rights,
        Access::Reader if !app.tokens.have_cookie_in(request.headers()) => &[Right::Read],
        Access::Reader | Access::Anyone => return Ok(next.run(request).await),
    };
    if app.tokens.allow(request.headers(), rights) {
        Ok(next.run(request).await)
    } else if app.tokens.allow(request.headers(), &[Right::Events, Right::Read]) {
        let cause = format!("this token may not do that; it takes one with the right {rights:?}");
        Err(Refusal::new(StatusCode::FORBIDDEN, cause))
    } else {
        let cause = "send the server's token as `Authorization: Bearer TOKEN`";
        Err(Refusal::new(StatusCode::UNAUTHORIZED, cause))
    }
}

/// A browser cannot send the token when it follows a link, so it gets a cookie that lets it read and no more.
pub(super) async fn sign_in(State(app): State<Arc<App>>, headers: HeaderMap) -> impl IntoResponse {
    let cookie = app.tokens.cookie_for(&headers);
    let cookie = cookie.map(|cookie| format!("{cookie}; Path=/; HttpOnly; SameSite=Strict"));
    (StatusCode::NO_CONTENT, cookie.map(|cookie| [(header::SET_COOKIE, cookie)]), ())
}
