//! The bearer tokens, and what each may do.

use std::io;

use axum::http::{HeaderMap, header};
use snaffle_ledger::{digest, hex};

/// A secret that clients send as `Authorization: Bearer TOKEN`.
pub struct Token(String);

impl Token {
    /// A token of your choosing. It must be printable ASCII without spaces, or no client could send it.
    pub fn new(text: &str) -> Option<Self> {
        let text = text.trim();
        let is_sendable = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        is_sendable.then(|| Self(text.to_owned()))
    }

    /// A token of 192 random bits.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(hex(&bytes)))
    }

    /// The secret itself.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// A cookie's name and value. Browsers send it to other ports of the host too, so it must not give the token away.
    fn cookie(&self) -> String {
        let proof = hex(&digest([b"reader", self.0.as_bytes()]));
        format!("snaffle-{}={}", &proof[..8], &proof[8..])
    }

    fn has_cookie_in(&self, headers: &HeaderMap) -> bool {
        let lists =
            headers.get_all(header::COOKIE).into_iter().filter_map(|list| list.to_str().ok());
        let own = digest([self.cookie().as_bytes()]);
        let mut cookies = lists.flat_map(|list| list.split(';'));
        cookies.any(|cookie| digest([cookie.trim().as_bytes()]) == own)
    }

    /// Hashes are compared, so that the time taken says nothing about the token.
    fn is_in(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(header::AUTHORIZATION);
        let given = value.and_then(|value| value.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && digest([token.trim().as_bytes()]) == digest([self.0.as_bytes()])
        })
    }
}

/// What a token may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    /// Send events, and wait for the answer to a request.
    Events,
    /// Read reports, pages and requests.
    Read,
    /// Read, and give a person's answers, orders and decisions.
    Approve,
}

/// The tokens that a server takes. A lone [`Token`] has every right.
#[derive(Default)]
pub struct Tokens(Vec<(Token, Right)>);

impl From<Token> for Tokens {
    fn from(token: Token) -> Self {
        Self([Right::Events, Right::Approve].map(|right| (Token(token.0.clone()), right)).into())
    }
}

impl Tokens {
    /// Gives `token` this right, beside any that it has.
    pub fn add(&mut self, token: Token, right: Right) {
        self.0.push((token, right));
    }

    fn with(&self, wanted: &[Right]) -> impl Iterator<Item = &Token> {
        let has = |right: Right| {
            wanted.contains(&right) || (right == Right::Approve && wanted.contains(&Right::Read))
        };
        self.0.iter().filter(move |(_, right)| has(*right)).map(|(token, _)| token)
    }

    /// Whether the request brings a token with any of these rights.
    pub(super) fn allow(&self, headers: &HeaderMap, rights: &[Right]) -> bool {
        self.with(rights).any(|token| token.is_in(headers))
    }

    pub(super) fn have_cookie_in(&self, headers: &HeaderMap) -> bool {
        self.with(&[Right::Read]).any(|token| token.has_cookie_in(headers))
    }

    /// The cookie that stands for the request's token.
    pub(super) fn cookie_for(&self, headers: &HeaderMap) -> Option<String> {
        self.with(&[Right::Read]).find(|token| token.is_in(headers)).map(Token::cookie)
    }
}
