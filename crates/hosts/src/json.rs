//! Access to JSON of any shape. Assigning to `value[key]` panics where the value is no object, so indexing is denied.

use serde_json::Value;
use serde_json::value::Index;

pub(crate) trait Json {
    /// The field or item at `index`, or `null` if there is none.
    fn at(&self, index: impl Index) -> &Value;

    /// The string at `index`, or an empty one.
    fn str_at(&self, index: impl Index) -> &str {
        self.at(index).as_str().unwrap_or_default()
    }

    /// Sets a field, if this is an object.
    fn set(&mut self, key: &str, value: impl Into<Value>);
}

impl Json for Value {
    fn at(&self, index: impl Index) -> &Value {
        self.get(index).unwrap_or(&Value::Null)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Some(fields) = self.as_object_mut() {
            fields.insert(key.to_owned(), value.into());
        }
    }
}
