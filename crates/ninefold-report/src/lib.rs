//! Writes ninefold's results as text or JSON.
