//! Reads damaged programs, which must not make the reader panic or overflow its stack.
//!
//! `PROPTEST_CASES=20000 PROPTEST_RNG_SEED=1 cargo test -p ninefold-code fuzz` runs more, and others.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::facts::facts;
use crate::handlers::{TABLES, cases, details, summary};
use crate::mutation::{Edit, Pieces, edits};
use crate::program::read;

/// A program whose files each define `f`, `C` and `v` by those of others.
struct Circle {
    entry: (&'static str, &'static str),
    /// `#` is the file's own number. `@` and `^` are those of two others.
    other: (&'static str, &'static str),
}

const CIRCLES: [Circle; 7] = [
    Circle {
        entry: (
            "app.py",
            "import requests, m0\ndef handler(e, c):\n    requests.get('a')\n    m0.C().g(m0.f(m0.v))\n",
        ),
        other: (
            "m#.py",
            "from m@ import *\nimport m^\nv = m^.v\ndef f(x): return m^.f([x, v])\nclass C(m^.C, C):\n    def g(self, x): super().g(f(x))\n",
        ),
    },
    Circle {
        entry: (
            "app.ts",
            "import { f, C, v } from './m0';\nexport const handler = async () => { await fetch('a'); new C().g(f(v)); };\n",
        ),
        other: (
            "m#.ts",
            "export * from './m@';\nexport { v } from './m^';\nimport * as m from './m^';\nexport const f = (x) => m.f([x]);\nexport class C extends m.C { g(x) { super.g(f(x)); } }\n",
        ),
    },
    Circle {
        entry: (
            "app.rb",
            "require 'm0'\ndef handler(event:, context:)\n  Faraday.get('a')\n  C0.new.g(V0)\nend\n",
        ),
        other: (
            "m#.rb",
            "require_relative 'm@'\nclass C#; end\nrequire 'm^'\nV# = V^\nclass C#\n  include C@\n  extend C^\n  def g(x) = super([x])\nend\n",
        ),
    },
    Circle {
        entry: (
            "main.go",
            "package main\nimport (\"net/http\"; \"github.com/aws/aws-lambda-go/lambda\"; \"shop/m0\")\nfunc main() { lambda.Start(func() { http.Get(\"a\"); m0.C{}.G(m0.F(m0.V)) }) }\n",
        ),
        other: (
            "m#/m.go",
            "package m#\nimport (a \"shop/m@\"; b \"shop/m^\")\nvar V = a.V\ntype T = b.T\ntype C struct { a.C; t T }\nfunc F(x any) any { return b.F([]any{x, V}) }\n",
        ),
    },
    Circle {
        entry: (
            "src/main.rs",
            "mod m0; mod m1; mod m2; mod m3;\nfn main() { lambda_runtime::run(|_| { reqwest::get(\"a\"); m0::C::default().g(m0::f(m0::V, m0::w)) }) }\n",
        ),
        other: (
            "src/m#.rs",
            "pub use crate::m@::*;\npub use super::m^::w;\n#[path = \"m^.rs\"] mod inner;\npub const V: u8 = inner::V;\npub type C = crate::m@::C;\npub fn f(x: u8) { inner::f(Ok(x)) }\n",
        ),
    },
    Circle {
        entry: (
            "App.java",
            "package shop;\nclass App { void handleRequest(Object e) { new RestTemplate().delete(\"a\"); new C0().g(C0.V); } }\n",
        ),
        other: (
            "C#.java",
            "package shop;\nimport static shop.C^.*;\nclass C# extends C@ implements C^.Inner { static Object V = C^.V; class Inner extends C@.Inner {} Object c = new C^(); void g(Object x) { super.g(x); } }\n",
        ),
    },
    Circle {
        entry: (
            "App.cs",
            "namespace Shop;\nclass App { async Task Handle(object e) { await new HttpClient().GetAsync(\"a\"); new C0().G(C0.V); } }\n",
        ),
        other: (
            "C#.cs",
            "using static Shop.C^;\nusing A = Shop.C@;\nnamespace Shop;\npartial class C^ { object P => P; }\npartial class C# : A { static object V = C^.V; void G(object x) { base.G(P); } }\n",
        ),
    },
];

/// Reads a program, and looks at every span in the result.
fn read_all(files: &[(&str, String)]) {
    let reading = read(files);
    facts(&reading);
    for call in reading.calls.iter().flatten() {
        assert!(!summary(call).is_empty() && !details(call).is_empty());
    }
    assert!(reading.calls.is_some() || !reading.gaps.is_empty(), "no calls, and no reason");
}

fn damage((name, text): &mut (&str, String), start: usize, edits: &[(Index, Edit)], donor: &str) {
    let donor = [text, donor].concat();
    let donor = Pieces::of(name, &donor);
    for edit in edits {
        if let Some(edited) = Pieces::of(name, text).edited(start, edit, &donor) {
            *text = edited;
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(9), failure_persistence: None, max_shrink_iters: 100, ..Config::default() })]

    #[test]
    fn source(table in 0..TABLES.len(), case: Index, donor: Index, edits in edits()) {
        let cases = cases(TABLES[table]);
        let mut files = case.get(&cases).files.clone();
        // What every case starts with is mostly imports.
        let shared = TABLES[table].1.find("=== ").filter(|&it| it < files[0].1.len());
        damage(&mut files[0], shared.unwrap_or(0), &edits, &donor.get(&cases).files[0].1);
        read_all(&files);
    }

    #[test]
    fn manifests_and_lock_files(case: Index, file: Index, edits in edits()) {
        let mut files = case.get(&cases(("", include_str!("handlers/manifests.txt")))).files.clone();
        damage(file.get_mut(&mut files), 0, &edits, "");
        read_all(&files);
    }

    #[test]
    fn imports_in_circles(circle in 0..CIRCLES.len(), links in prop::array::uniform4([0..4_u8, 0..4]), file: Index, edits in edits(), kept in select(&[0, 1, 5][..])) {
        let Circle { entry, other } = CIRCLES[circle];
        let filled = |text: &str, own: usize| {
            let [first, second] = links[own].map(|it| it.to_string());
            text.replace("#[", "\0").replace('#', &own.to_string()).replace('\0', "#[").replace('@', &first).replace('^', &second)
        };
        let names = [0, 1, 2, 3].map(|own| filled(other.0, own));
        let others = names.iter().enumerate().map(|(own, name)| (name.as_str(), filled(other.1, own)));
        let mut files: Vec<_> = [(entry.0, entry.1.to_owned())].into_iter().chain(others).collect();
        damage(file.get_mut(&mut files), 0, &edits[..edits.len().min(kept)], "");
        read_all(&files);
    }
}
