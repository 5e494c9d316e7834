//! Public model files, each held to its expected reading.

use beliefq::format;

use crate::common::{shared, table};
use crate::{assert_close, reward_sum};

#[test]
#[ignore = "reads the corpus"]
fn every_file_reads_as_expected() {
    for row in table(&shared("corpus/files.tsv")) {
        let file = &row["file"];

        let read = format::read(shared(&format!("corpus/{file}")));
        if row["expect"] == "refused" {
            let message = read.unwrap_err().to_string();
            println!("{message}");
            let line =
                row["note"].split_once(':').map(|(line, _)| line).filter(|l| l.starts_with("line"));
            assert!(
                message.contains(&line.map_or(", line ".into(), |line| format!(", {line}:"))),
                "{message}"
            );
            continue;
        }
        let model = read.unwrap_or_else(|error| panic!("{error}"));
        let summary = model.summary();
        let sizes = [summary.states, summary.actions, summary.observations].map(|n| n.to_string());
        assert_eq!(
            sizes,
            ["states", "actions", "observations"].map(|key| row[key].clone()),
            "{file}"
        );
        assert_eq!(model.discount(), row["discount"].parse().ok(), "{file}");
        assert_close(reward_sum(&model), row["reward_sum"].parse().unwrap(), file);
    }
}
