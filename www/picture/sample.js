/** A landscape to start with. Its thin rays are what a careless shrink would break up. */
export function samplePicture() {
  const canvas = new OffscreenCanvas(900, 600);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const fill = (/** @type {string | CanvasGradient} */ fillStyle, /** @type {string} */ path) =>
    Object.assign(context, { fillStyle }).fill(new Path2D(path));
  const sky = context.createLinearGradient(0, 0, 0, 450);
  ['#1d4fb8', '#7fb0ff', '#ffd9a0'].forEach((colour, k) => sky.addColorStop(k / 2, colour));
  fill(sky, 'M0 0H900V600H0Z');
  for (let angle = 0; angle < 2 * Math.PI; angle += Math.PI / 36)
    fill('#fff3c4', `M560 230l${900 * Math.cos(angle)} ${900 * Math.sin(angle)}l3 3Z`);
  fill('#ffb81c', 'M480 230a80 80 0 1 0 160 0a80 80 0 1 0-160 0');
  fill('#5b4b9e', 'M0 420L170 230L330 400L430 330L600 450L760 320L900 410V600H0Z');
  fill('#2e9e5b', 'M0 490Q250 400 480 480T900 470V600H0Z');
  fill('#f4efe6', 'M270 450H390V530H270Z');
  fill('#d93025', 'M252 452L330 390L408 452ZM315 485H345V530H315Z');
  return canvas;
}
