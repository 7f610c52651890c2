mod handlers;
mod imports;
