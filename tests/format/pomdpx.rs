//! POMDPX: factored models, flattened.

use beliefq::format::Format::Pomdpx;

use crate::round_trip::assert_alike;
use crate::{assert_close, assert_refused, edit, entries, read};

/// The sky is seen, and the soil depends on the sky of the same day.
pub const WEATHER: &str = r#"<?xml version="1.0" encoding="ISO-8859-1"?>
<pomdpx version="1.0" xmlns:='http://www.w3.org/2001/XMLSchema-instance'>
<Description>Soil &amp; sky & <b>more</b></Description><Discount>0.9</Discount>
<Variable>
<StateVar vnamePrev="soil_0" vnameCurr="soil_1"><ValueEnum>dry wet</ValueEnum></StateVar>
<StateVar vnamePrev="sky_0" vnameCurr="sky_1" fullyObs="true"><ValueEnum>sun rain</ValueEnum></StateVar>
<ObsVar vname="probe"><NumValues>2</NumValues></ObsVar>
<ActionVar vname="act"><ValueEnum>wait water</ValueEnum></ActionVar><RewardVar vname="pay"/>
</Variable>
<InitialStateBelief>
<CondProb><Var>soil_0</Var><Parent>sky_0</Parent><Parameter>
<Entry><Instance>- -</Instance><ProbTable>0.5 0.5 0 1</ProbTable></Entry></Parameter></CondProb>
<CondProb><Var>sky_0</Var><Parent>null</Parent><Parameter>
<Entry><Instance>-</Instance><ProbTable>0.75 0.25</ProbTable></Entry></Parameter></CondProb>
</InitialStateBelief>
<StateTransitionFunction>
<CondProb><Var>soil_1</Var><Parent>soil_0 sky_1 act</Parent><Parameter type="TBL">
<Entry><Instance>- * * -</Instance><ProbTable>identity</ProbTable></Entry>
<Entry><Instance>* rain * -</Instance><ProbTable>0.1 0.9</ProbTable></Entry>
<Entry><Instance>* * water dry</Instance><ProbTable>0</ProbTable></Entry>
<Entry><Instance>* * water wet</Instance><ProbTable>1</ProbTable></Entry></Parameter></CondProb>
<CondProb><Var>sky_1</Var><Parent>sky_0</Parent><Parameter>
<Entry><Instance>* -</Instance><ProbTable>uniform</ProbTable></Entry></Parameter></CondProb>
</StateTransitionFunction>
<ObsFunction><CondProb><Var>probe</Var><Parent>soil_1</Parent><Parameter>
<Entry><Instance>- -</Instance><ProbTable>0.8 0.2 0.3 0.7</ProbTable></Entry></Parameter></CondProb></ObsFunction>
<RewardFunction><Func><Var>pay</Var><Parent>act</Parent><Parameter>
<Entry><Instance>water</Instance><ValueTable>-1</ValueTable></Entry></Parameter></Func>
<Func><Var>pay</Var><Parent>probe soil_1</Parent><Parameter>
<Entry><Instance>o1 wet</Instance><ValueTable>10</ValueTable></Entry></Parameter></Func>
</RewardFunction></pomdpx>"#;

#[test]
fn a_factored_model_is_the_product_of_its_tables() {
    let model = read(WEATHER, Pomdpx);
    assert!(model.states().iter().eq(["dry/sun", "dry/rain", "wet/sun", "wet/rain"]));
    assert!(model.observations().iter().eq(["sun/o0", "sun/o1", "rain/o0", "rain/o1"]));
    assert_eq!(entries(model.transition(0, 0)), [(0, 0.5), (1, 0.05), (3, 0.45)]);
    assert_eq!(entries(model.transition(1, 0)), [(2, 0.5), (3, 0.5)]);
    assert_eq!(entries(model.emission(0, 3)), [(2, 0.3), (3, 0.7)]);
    assert_eq!([model.reward(1, 0, 3, 2), model.reward(1, 0, 3, 3)], [-1.0, 9.0]);
    assert_close(model.expected_reward(0, 0), 0.45 * 0.7 * 10.0, "reward");
    let starts: Vec<_> =
        model.starts().iter().map(|(weight, belief)| (*weight, belief.to_dense(4))).collect();
    assert_eq!(starts, [(0.75, vec![0.5, 0.0, 0.5, 0.0]), (0.25, vec![0.0, 0.0, 0.0, 1.0])]);
}

/// The model with each of these sections replaced.
fn with_sections(sections: &[(&str, &str)]) -> String {
    sections.iter().fold(WEATHER.to_owned(), |mut text, (tag, body)| {
        let inside = text.find(&format!("<{tag}>")).unwrap() + tag.len() + 2
            ..text.find(&format!("</{tag}>")).unwrap();
        text.replace_range(inside, body);
        text
    })
}

#[test]
fn diagrams_give_what_tables_give() {
    let start = r#"<CondProb><Var>sky_0 soil_0</Var><Parent>null</Parent><Parameter type="DD"><DAG><Node var="sky_0">
        <Edge val="sun"><Terminal>0.375</Terminal></Edge>
        <Edge val="rain"><Node var="soil_0"><Edge val="dry"><Terminal>0</Terminal></Edge>
        <Edge val="wet"><Terminal>0.25</Terminal></Edge></Node></Edge></Node></DAG></Parameter></CondProb>"#;
    let transitions = r#"<CondProb><Var>soil_1</Var><Parent>act soil_0 sky_1</Parent><Parameter type="DD">
        <DAG><Node var="act"><Edge val="water"><SubDAG type="deterministic" var="soil_1" val="wet"/></Edge>
        <Edge val="wait"><Node var="sky_1"><Edge val="sun"><SubDAG type="persistent" var="soil_1"/></Edge>
        <Edge val="rain"><SubDAG type="template" idref="soak"/></Edge></Node></Edge></Node></DAG>
        <SubDAGTemplate id="soak"><Node var="soil_1"><Edge val="dry"><Terminal>0.1</Terminal></Edge>
        <Edge val="wet"><Terminal>0.9</Terminal></Edge></Node></SubDAGTemplate></Parameter></CondProb>
        <CondProb><Var>sky_1</Var><Parent>null</Parent><Parameter type="DD">
        <DAG><SubDAG type="uniform" var="sky_1"/></DAG></Parameter></CondProb>"#;
    let text =
        with_sections(&[("InitialStateBelief", start), ("StateTransitionFunction", transitions)]);
    let table = "<Parameter>\n<Entry><Instance>water</Instance><ValueTable>-1</ValueTable></Entry>";
    let diagram = r#"<Parameter type="DD"><DAG><Node var="act"><Edge val="wait"><Terminal>0</Terminal></Edge>
        <Edge val="water"><Terminal>-1</Terminal></Edge></Node></DAG>"#;
    assert_alike(&read(&edit(&text, table, diagram), Pomdpx), &read(WEATHER, Pomdpx), 0.0);

    let circular =
        edit(&text, "<Terminal>0.1</Terminal>", r#"<SubDAG type="template" idref="soak"/>"#);
    assert_refused(&circular, Pomdpx, 18, "use itself");
}

#[test]
fn a_rounded_row_does_not_shift_its_parent() {
    let model = read(&edit(WEATHER, "0.1 0.9", "0.100 0.899"), Pomdpx);
    assert_close(model.transition(0, 0).get(0), 0.5, "the sun's share");
    assert!(model.remarks()[0].contains("soil_1"));
}

#[test]
fn other_ways_to_type_it_give_the_same_model() {
    let clean = read(WEATHER, Pomdpx).hash();
    let edits = [
        ("<?xml", "\u{feff}\n<?xml"),
        ("<pomdpx", "<!DOCTYPE pomdpx><!-- é --><pomdpx"),
        ("fullyObs=\"true\"", "FULLYOBS = 'True'"),
        ("<Discount>0.9</Discount>", "<discount>\n 9e-1 </discount>"),
        ("0.75 0.25", "<![CDATA[.75]]> <!-- sun, rain -->\t1/4"),
        ("0.75 0.25", "0.75&#10;0.25"),
        ("identity", " Identity "),
        ("<Parent>null</Parent>", ""),
    ];
    for (old, new) in edits {
        assert_eq!(read(&edit(WEATHER, old, new), Pomdpx).hash(), clean, "{new}");
    }
}

#[test]
fn a_fault_is_shown_with_its_line_and_its_fix() {
    let faults = [
        ("0.9</Discount>", "0.9</Discont>", 3, "not valid XML"),
        ("dry wet", "dry dry", 5, "named twice"),
        ("fullyObs", "fulyObs", 6, "did you mean `fullyObs`"),
        ("\"true\"", "\"yes\"", 6, "`true` or `false`"),
        ("\"probe\"", "\"sky_1\"", 7, "declared twice"),
        ("<NumValues>2", "<NumValues>8.8e227", 7, "too many"),
        ("<Parent>null", "<Parent>soil_0", 14, "needs one for each of: soil_0 sky_0"),
        ("0.75 0.25", "0,75 0,25", 14, "decimal point"),
        ("0.75 0.25", "0.75 0.15", 14, "`sky_0` sum to 0.9"),
        ("sky_1 act", "sky_1 akt", 17, "did you mean `act`"),
        ("- * * -", "* * * -", 18, "two `-`"),
        ("* rain * -", "* rain * *", 19, "write `-`, not `*`"),
        ("* rain", "* Rain", 19, "did you mean `rain`"),
        (
            "<ProbTable>1<",
            "<ProbTable>0.5<",
            21,
            "given soil_0 = dry, sky_1 = sun, act = water sum to 0.5",
        ),
        ("<Var>sky_1</Var><Parent>sky_0", "<Var>sky_1</Var><Parent>soil_1", 17, "circle"),
        ("<Var>sky_1", "<Var>soil_1", 22, "a table already"),
        ("<Parent>soil_1", "<Parent>soil_0", 25, "vnameCurr"),
        ("<RewardFunction>", "<TerminalStates/><RewardFunction>", 27, "unknown element"),
        ("</RewardFunction></pomdpx>", "", 30, "cut short"),
    ];
    for (old, new, line, cause) in faults {
        assert_refused(&edit(WEATHER, old, new), Pomdpx, line, cause);
    }
    assert_refused(&with_sections(&[("ObsFunction", "")]), Pomdpx, 25, "no table for `probe`");
}
