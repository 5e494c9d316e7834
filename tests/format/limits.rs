//! A short file that stands for too much is refused before the memory is taken.

use beliefq::builtin;
use beliefq::format::Format::{Pomdp, Pomdpx, Yaml};

use crate::{assert_refused, read};

#[test]
fn too_many_states_are_refused_with_the_number() {
    assert_refused("states: 5000001", Pomdp, 1, "5,000,001 states");
    assert_refused("states: 99999999999999999999999", Pomdp, 1, "1e23 states");
    let yaml = "actions: 1\nobservations: 1\ntransitions: identity\nemissions: uniform\nstates: ";
    assert_refused(&format!("{yaml}6e6"), Yaml, 5, "6,000,000 states");
    assert_refused(&format!("{yaml}{{x: 3000, y: 3000}}"), Yaml, 5, "9,000,000 states");
    for name in
        ["ring:1e9", "t-maze:1e18", "rocksample:30,30", "rocksample:1e9,1e9", "rocksample:16,14"]
    {
        assert!(builtin::load(name).unwrap_err().to_string().contains("too many"), "{name}");
    }
}

#[test]
fn too_many_probabilities_are_refused_with_the_number() {
    let pomdp = "states: 100000 actions: 1 observations: 1 O: * uniform T: * uniform";
    assert_refused(pomdp, Pomdp, 1, "10,000,100,000");
    assert_refused("states: 5000000 actions: 21", Pomdp, 1, "210,000,000");
    let yaml =
        "{states: 1e5, actions: 1, observations: 1, emissions: uniform, transitions: {'*': start}}";
    assert_refused(yaml, Yaml, 1, "10,000,100,000");
    assert_refused(&coins(20, "uniform"), Pomdpx, 1, "1,099,512,676,352");
    // Only the last action has long rows, so the count must not go through the rows before.
    let late = "identity</ProbTable></Entry><Entry><Instance>a19 * -</Instance><ProbTable>uniform";
    let late = coins(22, late).replace("<NumValues>1<", "<NumValues>20<");
    let late = late.replace("<Parent>p", "<Parent>a p").replace(">- -<", ">* - -<");
    assert_refused(&late, Pomdpx, 1, "17,592,349,622,272");
    assert_refused(&coins(23, "identity"), Pomdpx, 1, "8,388,608 states");
}

/// A POMDPX model of so many binary variables, each with this table.
fn coins(count: usize, table: &str) -> String {
    let each = |part: &dyn Fn(usize) -> String| (0..count).map(part).collect::<String>();
    let factor = |name: String, parent: String, instance: &str, table: &str| {
        format!(
            "<CondProb><Var>{name}</Var><Parent>{parent}</Parent><Parameter><Entry>\
             <Instance>{instance}</Instance><ProbTable>{table}</ProbTable></Entry></Parameter></CondProb>"
        )
    };
    format!(
        "<pomdpx><Variable>{}<ActionVar vname='a'><NumValues>1</NumValues></ActionVar></Variable>\
         <InitialStateBelief>{}</InitialStateBelief><StateTransitionFunction>{}</StateTransitionFunction></pomdpx>",
        each(&|i| format!(
            "<StateVar vnamePrev='p{i}' vnameCurr='c{i}'><NumValues>2</NumValues></StateVar>"
        )),
        each(&|i| factor(format!("p{i}"), "null".into(), "-", "uniform")),
        each(&|i| factor(format!("c{i}"), format!("p{i}"), "- -", table)),
    )
}

#[test]
fn a_large_sparse_model_costs_its_entries() {
    let models = [
        read("states: 262144 actions: 1 observations: 1 O: * uniform T: * identity", Pomdp),
        read(
            "{states: 262144, actions: 1, observations: 1, emissions: uniform, transitions: identity}",
            Yaml,
        ),
        read(&coins(18, "identity"), Pomdpx),
    ];
    for model in &models {
        assert_eq!(model.non_zeros(), (1 << 18, 1 << 18));
        assert_eq!(model.hash(), models[0].hash());
    }
}

#[test]
fn aliases_and_nesting_are_bounded() {
    let mut bomb = "definitions:\n- &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n".to_owned();
    bomb.extend((1..30).map(|i| format!("- &a{i} [{}]\n", format!("*a{}, ", i - 1).repeat(10))));
    assert_refused(&bomb, Yaml, 10, "aliases");
    for nest in ["[", "{a: ", "- ", "? "] {
        assert_refused(&nest.repeat(1_000_000), Yaml, 1, "nested");
    }
    assert_refused(&"<a>".repeat(1_000_000), Pomdpx, 1, "nested");
}
