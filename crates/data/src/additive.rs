//! Tables that are built in, and that settings add to.

/// Something that a later layer of policy can add to, and take nothing from.
pub trait Additive {
    /// Adds the entries of `more`.
    fn add(&mut self, more: Self);
}

impl<T> Additive for crate::List<T> {
    fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }
}

/// Defines a struct of [`Additive`] fields, each optional in YAML, that is [`Additive`] itself.
#[macro_export]
macro_rules! additive_table {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* $vis:vis $field:ident: $kind:ty,)+
    }) => {
        #[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* $vis $field: $kind,)+
        }

        impl $crate::Additive for $name {
            fn add(&mut self, more: Self) {
                $($crate::Additive::add(&mut self.$field, more.$field);)+
            }
        }
    };
}
