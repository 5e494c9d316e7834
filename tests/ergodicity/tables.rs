//! Verdicts that are known: on the traps, the built-in examples and the classic models.

use beliefq::builtin::load;
use beliefq::ergodicity::{Refutation, Verdict};
use serde_json::{Value, to_value};

use crate::common::{shared, table};
use crate::{checked, kind};

fn case(file: &str) -> beliefq::ergodicity::Report {
    checked(
        &load(&format!("{}/tests/ergodicity/cases/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
    )
}

#[test]
fn each_trap_gets_its_strongest_verdict() {
    let rows = table(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ergodicity/cases/expected.tsv"));
    assert_eq!(rows.len(), 9);
    for row in rows {
        let summary = case(&row["file"]).summary;
        assert_eq!(to_value(summary.verdict).unwrap(), row["verdict"], "{row:?}");
        assert_eq!(summary.theorem2.to_string(), row["theorem2"], "{row:?}");
    }
}

#[test]
fn the_traps_have_the_witnesses_that_their_comments_derive() {
    let doeblin = |file| case(file).summary.doeblin.map(|d| (d.steps, d.mass)).unwrap();
    assert_eq!(doeblin("coincidence.pomdp"), (2, 0.25));
    assert_eq!(doeblin("unreachable-spoiler.pomdp"), (1, 0.3));
    for (file, witness, refuted) in [
        ("nearly-proportional.pomdp", "subrectangular", Some(Refutation::Rank)),
        ("parity-ring-perturbed.pomdp", "dominant", Some(Refutation::Rank)),
        ("parity-ring.pomdp", "closed-belief-sets", Some(Refutation::NotErgodic)),
        ("periodic.pomdp", "period", Some(Refutation::NotErgodic)),
        ("silent-absorption.pomdp", "subrectangular", Some(Refutation::TransientBelief)),
        ("single-row.pomdp", "reset", None),
    ] {
        let report = case(file);
        assert_eq!((&*kind(&report), report.summary.uniform_refuted), (witness, refuted), "{file}");
    }
    assert_eq!(case("periodic.pomdp").summary.hidden_chain.period, Some(2));
    let start = case("parity-ring.pomdp").from_start.unwrap();
    assert_eq!((start.beliefs, start.ergodic), (4, true));
    let spoiled = case("unreachable-spoiler.pomdp");
    assert_eq!((spoiled.unreachable, spoiled.theorem2_as_in_paper), (vec!["ghost".into()], false));
}

#[test]
fn each_verdict_has_a_built_in_example() {
    for (name, verdict, witness, theorem2) in [
        ("machine-repair", Verdict::UniformlyErgodic, "reset", true),
        ("tiger", Verdict::UniformlyErgodic, "reset", false),
        ("weather", Verdict::WeaklyErgodic, "subrectangular", false),
        ("sticky-ring", Verdict::WeaklyErgodic, "dominant", false),
        ("parity-ring", Verdict::NotErgodic, "closed-belief-sets", false),
        ("hidden-switch", Verdict::Undecided, "none", false),
    ] {
        let report = checked(&load(name).unwrap());
        let found = (report.summary.verdict, &*kind(&report), report.summary.theorem2);
        assert_eq!(found, (verdict, witness, theorem2), "{name}");
    }
}

#[test]
#[ignore = "reads the corpus"]
fn the_classic_models_get_their_verdicts() {
    let rows = table(&shared("corpus/ergodicity.tsv"));
    assert!(rows.len() >= 50);
    for row in rows {
        let file = &row["file"];
        let report = checked(&load(&shared(&format!("corpus/{file}"))).unwrap());
        let json = to_value(&report).unwrap();
        let text = |value: &Value| value.to_string().replace("null", "-").replace('"', "");
        for key in ["states", "reachable", "closed_classes", "recurrent", "period"] {
            assert_eq!(text(&json["hidden_chain"][key]), row[key], "{file}: {key}");
        }
        for key in ["theorem2", "verdict"] {
            assert_eq!(text(&json[key]), row[key], "{file}: {key}");
        }
        assert_eq!(kind(&report), row["witness_kind"], "{file}");
    }
}
