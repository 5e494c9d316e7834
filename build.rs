//! Copies the two fonts that figures use out of a collection that is fifteen times their size.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "plot")]
    for name in ["LibertinusSerif-Regular", "LibertinusSerif-Italic"] {
        let is_named = |font: &&[u8]| font.windows(name.len()).any(|w| w == name.as_bytes());
        let font = typst_assets::fonts().find(is_named).expect("typst-assets has Libertinus Serif");
        let folder = std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.otf")), font)?;
    }
    Ok(())
}
