//! Loads or paints the square picture that is shown on the tiles.

mod landscape;

use std::path::Path;

use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, ImageResult, RgbImage};

const MAX_PIXELS_ACROSS: u32 = 1200;
/// This colour shows through the transparent parts of a picture.
const BACKGROUND: [u8; 3] = [244, 236, 222];

pub struct Picture(RgbImage);

impl Picture {
    pub fn built_in() -> Self {
        Self(landscape::paint(720))
    }

    /// Reads the middle square of a PNG or JPEG. The format is detected from the file's content.
    pub fn open(path: &Path) -> Result<Self, String> {
        let name = path.display();
        if path.exists() && !path.is_file() {
            return Err(format!("the picture must be a file, and {name} is not"));
        }
        let image = decode(path).map_err(|error| match error {
            ImageError::IoError(cause) if cause.kind() != std::io::ErrorKind::UnexpectedEof => {
                format!("can't read {name}: {cause}")
            }
            ImageError::Unsupported(_) => format!("the file {name} is not a PNG or JPEG picture"),
            ImageError::Limits(_) => {
                format!("the picture {name} is too large: it needs over 512 MiB")
            }
            _ => format!("the picture {name} is damaged or cut short"),
        })?;
        let across = image.width().min(image.height());
        let (left, top) = ((image.width() - across) / 2, (image.height() - across) / 2);
        let mut square = image.crop_imm(left, top, across, across);
        if across > MAX_PIXELS_ACROSS {
            square = square.thumbnail(MAX_PIXELS_ACROSS, MAX_PIXELS_ACROSS);
        }
        let pixels = square.into_rgba8();
        Ok(Self(RgbImage::from_fn(pixels.width(), pixels.height(), |x, y| {
            let [colour @ .., cover] = pixels.get_pixel(x, y).0.map(u16::from);
            let blend = |part: usize| {
                (colour[part] * cover + u16::from(BACKGROUND[part]) * (255 - cover)) / 255
            };
            [0, 1, 2].map(|part| blend(part) as u8).into()
        })))
    }

    pub fn pixels_across(&self) -> usize {
        self.0.width() as usize
    }

    /// Returns the red, green and blue bytes of each pixel, row by row.
    pub fn bytes(&self) -> &[u8] {
        self.0.as_raw()
    }
}

fn decode(path: &Path) -> ImageResult<DynamicImage> {
    let file = std::io::BufReader::new(std::fs::File::open(path)?);
    let mut decoder = ImageReader::new(file).with_guessed_format()?.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    // Phones often store a photograph sideways, with a tag that says how to turn it.
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

#[cfg(test)]
mod tests {
    use image::{ImageFormat, Rgb, RgbaImage};

    use super::*;

    #[test]
    fn a_picture_is_cut_to_its_middle_square_whatever_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let wide = RgbImage::from_fn(90, 30, |x, _| {
            Rgb(if (24..66).contains(&x) { [0, 0, 250] } else { [250, 0, 0] })
        });
        for format in [ImageFormat::Png, ImageFormat::Jpeg] {
            let path = folder.path().join("photo.gif");
            wide.save_with_format(&path, format).unwrap();
            let picture = Picture::open(&path).unwrap();
            assert_eq!(picture.pixels_across(), 30);
            assert!(picture.0.pixels().all(|Rgb([red, _, blue])| *red < 40 && *blue > 200));
        }
    }

    #[test]
    fn a_large_picture_shrinks_and_a_clear_one_shows_the_background() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("clear.png");
        RgbaImage::new(1300, 1400).save(&path).unwrap();
        let picture = Picture::open(&path).unwrap();
        assert_eq!((picture.pixels_across(), &picture.bytes()[..3]), (1200, &BACKGROUND[..]));
    }

    #[test]
    fn a_file_that_is_no_picture_is_explained() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        let why = |path: &Path| Picture::open(path).err().unwrap();
        assert!(why(&path).starts_with("can't read"));
        assert!(why(folder.path()).contains("must be a file"));
        Picture::built_in().0.save(&path).unwrap();
        let whole = std::fs::read(&path).unwrap();
        for (content, reason) in [
            (&b""[..], "not a PNG or JPEG"),
            (b"GIF89a and more", "not a PNG or JPEG"),
            (&whole[..whole.len() / 2], "damaged or cut short"),
        ] {
            std::fs::write(&path, content).unwrap();
            assert!(why(&path).contains(reason), "{}", why(&path));
        }
    }
}
