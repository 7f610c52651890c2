//! A DynamoDB table, as far as it decides whether a write is safe to repeat.

use crate::Identity;

#[derive(Clone, Debug)]
pub struct Table {
    pub identity: Identity,
    /// The name once deployed, with markers as in [`Text`](crate::Text).
    pub deployed_name: String,
    /// The attributes of its primary key.
    pub keys: Vec<String>,
}
