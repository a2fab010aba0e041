use super::{Field, View, text_or_empty};

pub(crate) const FIELDS: &[Field<View>] = &[("paused", |view| text_or_empty(view.state.paused()))];
