//! What a Java or C# file declares, found from its words alone. Parsing every file of a build to
//! learn that would cost far more than the few files that a handler reaches.

use camino::Utf8PathBuf;

/// Annotations on a method that makes something for a container to inject.
pub(crate) const FACTORIES: [&str; 3] = ["Bean", "Produces", "Provides"];

/// Each type holds a copy of the name of its package.
const LONGEST_PACKAGE: usize = 1024;

#[derive(Default)]
pub(crate) struct Outline {
    pub path: Utf8PathBuf,
    /// Those that are in no other type.
    pub types: Vec<Declaration>,
    pub global_usings: Vec<String>,
    /// It has statements outside any type, or a `Main`.
    pub is_program: bool,
}

#[derive(Default)]
pub(crate) struct Declaration {
    pub package: String,
    pub name: String,
    /// The words in its list of bases, without their type arguments.
    pub bases: Vec<String>,
    pub annotations: Vec<String>,
    pub is_abstract: bool,
    pub extension_methods: Vec<String>,
    /// The types that its factory methods return.
    pub makes: Vec<String>,
}

impl Outline {
    pub(super) fn of(path: Utf8PathBuf, text: &str) -> Self {
        let words = words(text);
        let mut outline = Self { path, ..Self::default() };
        // The package at each open brace that belongs to one, and the braces that are open inside.
        let (mut packages, mut depth) = (vec![String::new()], 0_usize);
        let mut statement = 0;
        for (index, &word) in words.iter().enumerate() {
            let before = &words[statement..index];
            match (word, depth) {
                ("{" | ";", 0) => {
                    let named = before.iter().position(|it| matches!(*it, "package" | "namespace"));
                    let outer = packages
                        .last()
                        .filter(|it| it.len() <= LONGEST_PACKAGE)
                        .cloned()
                        .unwrap_or_default();
                    if let Some(at) = named {
                        let dot = if outer.is_empty() { "" } else { "." };
                        packages.push(format!("{outer}{dot}{}", before[at + 1..].concat()));
                    } else {
                        outline.note_statement(before, outer);
                        depth += usize::from(word == "{");
                    }
                }
                ("{", _) => depth += 1,
                ("}", 0) => packages.truncate(packages.len().saturating_sub(1).max(1)),
                ("}", _) => depth -= 1,
                ("(", 1) => outline.note_method(before, words.get(index + 1) == Some(&"this")),
                _ => {}
            }
            // An annotation's list has braces too.
            let opens_list = word == "{" && matches!(before.last(), Some(&("(" | "=")));
            let closes_list = word == "}" && matches!(words.get(index + 1), Some(&(")" | ",")));
            if matches!(word, "{" | "}" | ";") && !opens_list && !closes_list {
                statement = index + 1;
            }
        }
        outline
    }

    fn note_statement(&mut self, words: &[&str], package: String) {
        let is_kind =
            |it: &&str| matches!(*it, "class" | "interface" | "record" | "enum" | "struct");
        let names = |pair: &[&str]| {
            is_kind(&pair[0]) && !is_kind(&pair[1]) && pair[1].starts_with(is_letter)
        };
        let Some(at) = words.windows(2).position(names) else {
            match words {
                ["global", "using", name @ ..] => self.global_usings.push(name.concat()),
                [] | ["using" | "import" | "extern" | "@" | "[", ..] => {}
                _ => self.is_program |= !words.contains(&"delegate"),
            }
            return;
        };
        let (head, mut nesting) = (&words[..at], 0_i32);
        let is_outermost = |word: &&&str| {
            nesting +=
                i32::from(matches!(**word, "<" | "(")) - i32::from(matches!(**word, ">" | ")"));
            nesting == 0 && word.starts_with(is_letter)
        };
        let bases = words[at + 2..].iter().take_while(|it| !matches!(**it, "where" | "permits"));
        let annotations = head.windows(2).filter(|pair| matches!(pair[0], "@" | "[" | ","));
        self.types.push(Declaration {
            package,
            name: words[at + 1].to_owned(),
            bases: bases.filter(is_outermost).map(|it| (*it).to_owned()).collect(),
            annotations: annotations.map(|pair| pair[1].to_owned()).collect(),
            is_abstract: words[at] == "interface" || head.contains(&"abstract"),
            ..Declaration::default()
        });
    }

    /// Notes the words before a parenthesis among a type's members.
    fn note_method(&mut self, words: &[&str], is_extension: bool) {
        const LONGEST_HEADING: usize = 64;
        let (mut nesting, mut plain) = (0_i32, Vec::new());
        for &word in words.iter().rev().take(LONGEST_HEADING) {
            nesting += i32::from(word == ">") - i32::from(word == "<");
            plain.extend((nesting == 0 && word != "<").then_some(word));
        }
        let (Some(owner), [name, returned, rest @ ..]) = (self.types.last_mut(), &plain[..]) else {
            return;
        };
        self.is_program |= *name == "Main" && rest.contains(&"static");
        if is_extension {
            owner.extension_methods.push((*name).to_owned());
        } else if *returned != "@" && rest.iter().any(|it| FACTORIES.contains(it)) {
            owner.makes.push((*returned).to_owned());
        }
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Names and punctuation, without comments, strings and directives.
fn words(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let through = |start: usize, end: &str| {
            rest[start..].find(end).map_or(rest.len(), |at| start + at + end.len())
        };
        let length = match first {
            '#' => through(1, "\n"),
            '/' if rest.starts_with("//") => through(2, "\n"),
            '/' if rest.starts_with("/*") => through(2, "*/"),
            '"' if rest.starts_with("\"\"\"") => through(3, "\"\"\""),
            '@' if rest.starts_with("@\"") => verbatim_length(rest),
            '"' | '\'' => quoted_length(rest, first),
            _ => {
                let length = if is_letter(first) {
                    rest.find(|c| !is_letter(c)).unwrap_or(rest.len())
                } else {
                    first.len_utf8()
                };
                words.push(&rest[..length]);
                length
            }
        };
        rest = rest[length..].trim_start();
    }
    words
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let ends = |c: char| {
        !std::mem::replace(&mut is_escaped, false) && {
            is_escaped = c == '\\';
            c == quote || c == '\n'
        }
    };
    text.find(ends).map_or(text.len(), |at| at + 1)
}

/// In such a string a quote is doubled.
fn verbatim_length(text: &str) -> usize {
    let mut end = 1;
    while text[end..].starts_with('"') {
        end = text[end + 1..].find('"').map_or(text.len(), |at| end + at + 2);
    }
    end
}
