//! Real numbers as people type them: `0.25`, `25e-2`, `1/4`.

/// The longest number that is read. Every double has an exact decimal shorter than this.
const LONGEST: usize = 4000;

/// Reads a finite number: a decimal, or a fraction of two decimals.
pub fn parse(text: &str) -> Result<f64, String> {
    let text = text.trim();
    if text.len() > LONGEST {
        return Err(format!("this number has more than {LONGEST} characters"));
    }
    let finite = |part: &str| part.trim().parse::<f64>().ok().filter(|x| x.is_finite());
    let value = text.parse().ok().or_else(|| {
        let (above, below) = text.split_once('/')?;
        Some(finite(above)? / finite(below).filter(|below| below.is_sign_positive())?)
    });
    match value {
        Some(value) if value.is_finite() => Ok(value + 0.0),
        Some(_) => Err(format!("`{text}` is not a finite number")),
        None => Err(format!("`{text}` is not a number{}", spelling_hint(text))),
    }
}

fn spelling_hint(text: &str) -> String {
    let bare = text.trim_start_matches(['+', '-']).to_lowercase();
    if bare == ".nan" || bare == ".inf" {
        return " that is finite".into();
    }
    if let Some(percent) = text.strip_suffix('%').filter(|p| p.trim().parse::<f64>().is_ok()) {
        return format!(": write {}/100", percent.trim());
    }
    let mended = [
        (text.trim_end_matches([',', ';']).to_owned(), "leave out the punctuation"),
        (text.replace(',', "."), "use a decimal point, not a comma"),
        (text.replace(['−', '–'], "-"), "use a plain hyphen as the minus sign"),
        (text.replace('_', ""), "leave out the underscores"),
    ];
    let fix = mended.into_iter().find(|(text, _)| text.parse::<f64>().is_ok());
    fix.map_or_else(String::new, |(text, how)| format!(": {how}, as in {text}"))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spellings_of_a_number() {
        for text in ["-.25", " -25e-2 ", "-1/4", "-0.5 / 2"] {
            assert_eq!(parse(text), Ok(-0.25), "{text}");
        }
        for text in ["nan", "inf", "1e999", "1/0", "1/inf", "1/-4", "1/2/3", ""] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
