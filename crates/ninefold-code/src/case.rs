//! The ways in which languages spell one name.

pub(crate) fn pascal_case(method: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    method.split('_').map(capitalised).collect()
}

/// A name in Pascal case, with its first letter in lower case.
pub(crate) fn camel_case(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
