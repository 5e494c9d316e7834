//! `beliefq check`.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::model::ModelArgs;
use super::{Console, Outcome};
use crate::ergodicity::{self, Forgetting, Report, Settings, Summary, Verdict};
use crate::plot::{Axis, Figure, Format, Ink, Label, Panel, Point, Series, Style};
use crate::{Monitor, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// Exit with status 1 unless this is proved
    #[arg(long, value_name = "PROPERTY", ignore_case = true)]
    require: Option<Requirement>,
    #[command(flatten)]
    settings: Settings,
    /// Draw the forgetting curve, into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The venue whose width and type sizes the figure takes
    #[arg(long, default_value = "neurips", requires = "out")]
    style: Style,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Requirement {
    /// The condition of Melo and Ribeiro's Theorem 2
    Theorem2,
    /// Uniform ergodicity
    Uniform,
    /// Weak ergodicity, which uniform ergodicity implies
    Weak,
}

impl Requirement {
    /// What stands in its way, unless it is met.
    fn shortfall(self, summary: &Summary) -> Option<String> {
        match (self, summary.verdict) {
            (Self::Theorem2, _) => (!summary.theorem2).then(|| "Theorem 2 does not hold".into()),
            (_, Verdict::UniformlyErgodic) | (Self::Weak, Verdict::WeaklyErgodic) => None,
            (_, verdict) => Some(format!("the verdict is `{verdict}`")),
        }
    }
}

#[derive(Serialize)]
struct Output {
    #[serde(flatten)]
    report: Report,
    files: Vec<PathBuf>,
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.report)?;
        if !self.files.is_empty() {
            writeln!(f, "\nFiles")?;
        }
        self.files.iter().try_for_each(|file| writeln!(f, "  {}", file.display()))
    }
}

pub fn run(args: Args, console: &Console) -> Result<Outcome> {
    let model = args.model.load(console)?;
    let settings =
        if args.out.is_some() { args.settings.for_figure(&model) } else { args.settings };
    let report = ergodicity::check(&model, &settings, console)?;
    let files = match (&args.out, &report.forgetting) {
        (Some(folder), Some(curve)) => figure(&report, curve).save(
            &stem(folder, &report, args.style),
            args.style,
            &Format::ALL,
        )?,
        _ => Vec::new(),
    };
    let shortfall = args.require.and_then(|required| required.shortfall(&report.summary));
    console.report(&Output { report, files })?;
    let Some(shortfall) = shortfall else { return Ok(Outcome::Done) };
    console.remark(&format!("--require is unmet: {shortfall}"));
    Ok(Outcome::Unmet)
}

/// A name that differs with all that the figure depends on, so that no other figure is replaced.
fn stem(folder: &Path, report: &Report, style: Style) -> PathBuf {
    let inputs = serde_json::json!([report.model, report.model_hash, report.settings, style]);
    let hash = Sha256::digest(inputs.to_string());
    folder.join(format!(
        "forgetting-{:08x}",
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
    ))
}

fn figure(report: &Report, curve: &Forgetting) -> Figure {
    // Past the last step at which some run's filters differ by more than rounding, nothing shows.
    let shown = curve.distance.iter().rposition(|&distance| distance > 1e-14).map_or(2, |t| t + 1);
    let steps = || (0..shown.max(2)).map(|step| (step, step as f64));
    let means = steps().map(|(step, t)| {
        let (mean, margin) = (curve.distance[step], curve.margin[step]);
        Point::new(t, mean).within((mean - margin).max(0.0), (mean + margin).min(1.0))
    });
    let label = "distance between the filters";
    let positive = curve.distance[..2].iter().all(|&distance| distance > 1e-14);
    let spans_a_decade = steps().any(|(step, _)| curve.distance[step] < 0.1 * curve.distance[0]);
    let axis = match positive && spans_a_decade {
        true => Axis::log(label).between(None, 1.0),
        false => Axis::linear(label).between(0.0, 1.0),
    };
    let mut panel = Panel::new(Axis::linear(Label::math("step $t$")), axis)
        .with(Series::line("simulated", means));
    let mut caption = format!(
        "Forgetting on {}, with the action weights {}: the distance in total variation between two \
         Bayes filters that see the same actions and observations. One is told the first state, \
         and the other starts uniform over the reachable states. Mean over {} runs (seed {}), in \
         a 95% band by Student's t. The curve is evidence, not proof.",
        report.model, report.settings.policy, curve.runs, report.settings.seed
    );
    if let Some(bound) = &curve.bound {
        let points = steps().map(|(step, t)| Point::new(t, bound[step]));
        panel = panel.with(Series::line("Doeblin bound", points).ink(Ink::Reference));
        caption += " The dashed line is the proved bound on its expectation.";
    }
    Figure::new(vec![panel], caption)
}
