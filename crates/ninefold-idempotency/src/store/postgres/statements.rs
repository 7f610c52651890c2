//! The SQL for one table.

use crate::store::{FORMAT, SWEEP_BATCH};

#[derive(Debug)]
pub(super) struct Statements {
    pub(super) create: String,
    pub(super) claim: String,
    pub(super) renew: String,
    pub(super) complete: String,
    pub(super) release: String,
    pub(super) forget: String,
    pub(super) sweep: String,
}

impl Statements {
    pub(super) fn for_table(name: &str) -> Self {
        // Unicode escapes leave no quote or dollar sign that could end the name, or the block round it.
        let quoted = |name: &str| {
            let escape = |character: char| match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => character.to_string(),
                _ => format!("\\+{:06X}", u32::from(character)),
            };
            format!("U&\"{}\"", name.chars().map(escape).collect::<String>())
        };
        let table = name.split('.').map(quoted).collect::<Vec<_>>().join(".");
        let index = quoted(&format!("{}_expiry", name.rsplit('.').next().unwrap_or(name)));
        // `now()` stands still inside a transaction.
        let now = "statement_timestamp()";
        let after = |parameter: u8| format!("{now} + ${parameter} * interval '1 millisecond'");
        let (lease_end, expiry) = (after(3), after(4));
        let is_open = "coalesce(r.result, r.not_stored) IS NULL";
        let yields = format!(
            "coalesce(r.expires_at <= {now} OR ({is_open} AND (r.owner = $2 OR (r.lease_until <= {now}
                AND $3 IS NOT NULL AND r.fingerprint = $5 AND r.format = {FORMAT}))), false)"
        );
        Self {
            // Without the lock, two sessions that both find the table missing collide.
            create: format!(
                "DO $$ BEGIN
                    PERFORM pg_advisory_xact_lock(hashtextextended('ninefold_idempotency', 0));
                    CREATE TABLE IF NOT EXISTS {table} (
                        id text PRIMARY KEY, format integer NOT NULL, owner text NOT NULL,
                        fingerprint text NOT NULL, lease_until timestamptz, expires_at timestamptz NOT NULL,
                        not_stored text, result text);
                    CREATE INDEX IF NOT EXISTS {index} ON {table} (expires_at);
                END $$"
            ),
            // A claim in an open transaction can't be seen, and an insert would wait for it. Its lock can be.
            claim: format!(
                "WITH taken AS (
                    SELECT format, fingerprint, result, not_stored FROM {table} r WHERE id = $1 AND NOT {yields}
                ), claimed AS (
                    INSERT INTO {table} AS r (id, format, owner, fingerprint, lease_until, expires_at)
                    SELECT $1, {FORMAT}, $2, $5, {lease_end}, {expiry}
                    WHERE CASE WHEN EXISTS (SELECT FROM taken) THEN false
                        ELSE pg_try_advisory_xact_lock(hashtextextended($1, {seed})) END
                    ON CONFLICT (id) DO UPDATE SET format = {FORMAT}, owner = $2, fingerprint = $5,
                        lease_until = {lease_end}, expires_at = {expiry}, result = NULL, not_stored = NULL
                    WHERE {yields} RETURNING 1
                )
                SELECT EXISTS (SELECT FROM claimed), taken.* FROM (SELECT) one LEFT JOIN taken ON true",
                seed = name.bytes().fold(0_u32, |seed, byte| seed.wrapping_mul(31) ^ u32::from(byte)),
            ),
            renew: format!(
                "UPDATE {table} r SET lease_until = {lease_end}, expires_at = {expiry}
                WHERE id = $1 AND owner = $2 AND {is_open} RETURNING 1"
            ),
            complete: format!(
                "UPDATE {table} r SET expires_at = {},
                    result = CASE WHEN {is_open} THEN $4 ELSE result END,
                    not_stored = CASE WHEN {is_open} THEN $5 ELSE not_stored END
                WHERE id = $1 AND owner = $2 RETURNING 1",
                after(3)
            ),
            release: format!("DELETE FROM {table} r WHERE id = $1 AND owner = $2 AND {is_open}"),
            forget: format!("DELETE FROM {table} WHERE id = $1"),
            sweep: format!(
                "DELETE FROM {table} WHERE id = ANY (ARRAY(
                    SELECT id FROM {table} WHERE expires_at <= {now} LIMIT {SWEEP_BATCH} FOR UPDATE SKIP LOCKED
                )) RETURNING 1"
            ),
        }
    }
}
