//! Paints the built-in picture: a sun between mountains, over a lake. Its rays and ridges cross the
//! whole square, so that no two tiles look alike.

use image::RgbImage;

type Colour = [f32; 3];

const SHORE: f32 = 0.7;
const SUN: [f32; 2] = [0.62, 0.4];
const SKY: [Colour; 4] =
    [[44.0, 42.0, 108.0], [150.0, 68.0, 138.0], [246.0, 124.0, 96.0], [255.0, 208.0, 128.0]];
const SUNLIGHT: Colour = [255.0, 238.0, 186.0];
const DEEP_WATER: Colour = [18.0, 58.0, 98.0];
const NIGHT: Colour = [20.0, 22.0, 48.0];

/// The colour and the peaks of each mountain range, with the furthest range first. A peak is given
/// as `[x, height above the shore]`.
const RANGES: [(Colour, &[[f32; 2]]); 3] = [
    ([168.0, 92.0, 134.0], &[[0.08, 0.3], [0.3, 0.39], [0.56, 0.17], [0.92, 0.32]]),
    ([106.0, 62.0, 122.0], &[[0.17, 0.25], [0.44, 0.17], [0.8, 0.19], [1.03, 0.24]]),
    ([56.0, 42.0, 92.0], &[[-0.02, 0.17], [0.28, 0.1], [0.94, 0.11]]),
];
/// Each pine tree is given as `[x, y of its foot, height]`.
const PINES: [[f32; 3]; 4] =
    [[0.07, 0.97, 0.36], [0.17, 0.98, 0.25], [0.26, 1.0, 0.16], [0.95, 1.02, 0.2]];
const BIRDS: [[f32; 2]; 3] = [[0.78, 0.13], [0.87, 0.19], [0.72, 0.21]];

pub fn paint(across: u32) -> RgbImage {
    RgbImage::from_fn(across, across, |x, y| {
        // Averaging four samples for each pixel smooths the edges.
        let samples =
            [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|[right, down]| {
                colour((x as f32 + right) / across as f32, (y as f32 + down) / across as f32)
            });
        [0, 1, 2].map(|part| (samples.iter().map(|it| it[part]).sum::<f32>() / 4.0) as u8).into()
    })
}

fn mix(from: Colour, to: Colour, fraction: f32) -> Colour {
    [0, 1, 2].map(|part| from[part] + (to[part] - from[part]) * fraction.clamp(0.0, 1.0))
}

/// Returns the picture's colour at a point. `x` and `y` go from 0 to 1.
fn colour(x: f32, y: f32) -> Colour {
    let is_pine = PINES.iter().any(|&[place, foot, height]| {
        let down = (y - (foot - height)) / height;
        (0.0..1.0).contains(&down)
            && (x - place).abs() < height * (0.15 * down + 0.06 * (down * 5.0).fract())
    });
    let is_bank = y > 0.92 + 0.5 * x * x;
    let is_sail = y < 0.86 && x < 0.775 && x > 0.72 && 0.86 - y < (x - 0.72) * 2.2
        || y < 0.86 && x > 0.781 && 0.86 - y < (0.818 - x) * 2.4;
    let is_hull = (0.867..0.887).contains(&y) && (x - 0.77).abs() < 0.056 - (y - 0.867);
    if is_pine || is_bank || is_hull {
        NIGHT
    } else if is_sail {
        SUNLIGHT
    } else if y < SHORE {
        above_shore(x, y)
    } else {
        let out = (y - SHORE) / (1.0 - SHORE);
        let ripple = 0.02 * out * (y * 170.0).sin();
        mix(above_shore(x + ripple, SHORE - 1.5 * (y - SHORE)), DEEP_WATER, 0.3 + 0.5 * out)
    }
}

fn above_shore(x: f32, y: f32) -> Colour {
    let height = SHORE - y;
    for (rock, peaks) in RANGES.iter().rev() {
        let slopes = peaks.iter().map(|&[place, top]| (top - 0.9 * (x - place).abs(), x > place));
        let (ridge, is_lit) =
            slopes.fold((0.0, false), |high, it| if it.0 > high.0 { it } else { high });
        if height < ridge {
            let rock = if is_lit == (x < SUN[0]) { mix(*rock, SKY[2], 0.16) } else { *rock };
            let is_snow = height > 0.3 + 0.03 * ((x * 22.0).fract() - 0.5).abs();
            return if is_snow { mix(rock, [255.0; 3], 0.7) } else { rock };
        }
    }
    let is_bird = BIRDS.iter().any(|&[place, level]| {
        let out = (x - place).abs() / 0.028;
        out < 1.0 && (y - level + 0.012 * (out * 2.3).sin()).abs() < 0.0035 * (1.2 - out)
    });
    let is_moon = (x - 0.15).hypot(y - 0.13) < 0.05 && (x - 0.13).hypot(y - 0.115) > 0.047;
    let from_sun = (x - SUN[0]).hypot(y - SUN[1]);
    if is_bird {
        return NIGHT;
    }
    if is_moon || from_sun < 0.115 {
        return SUNLIGHT;
    }
    let band = (y / 0.6).clamp(0.0, 0.999) * 3.0;
    let sky = mix(SKY[band as usize], SKY[band as usize + 1], band.fract());
    let ray = if ((y - SUN[1]).atan2(x - SUN[0]) * 14.0).sin() > 0.0 { 0.07 } else { 0.0 };
    mix(sky, SUNLIGHT, ray + 0.55 * (-9.0 * (from_sun - 0.115)).exp())
}
