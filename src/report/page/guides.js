/* global Chart, MOMENT_COLOURS, badgeText */
/* exported guidesPlugin, BADGE_HEIGHT, SKIPPED_COLOUR */

// What a chart shows besides its data, in the units of its axes.
//   levels:  [{label, value, kind}], across it
//   moments: [{number, kind, at, until}], down it
//   skipped: [{from, until}], behind it

const LEVEL_COLOURS = {mark: '#7a6400', pause: '#6a2fb0', drop: '#c01c1c'};
const SKIPPED_COLOUR = '#e4e7ec';
const LABEL_HEIGHT = 14;
const BADGE_HEIGHT = 15;

function dashedLine(ctx, colour, from, to) {
  ctx.strokeStyle = colour;
  ctx.lineWidth = 1;
  ctx.setLineDash([5, 4]);
  ctx.beginPath();
  ctx.moveTo(...from);
  ctx.lineTo(...to);
  ctx.stroke();
}

// A line through the middle of a pixel is sharp.
function sharp(pixel) {
  return Math.floor(pixel) + 0.5;
}

// The free place that is nearest to its line, and then farthest to the right.
function placeLabel(width, at, area, taken) {
  const lefts = [area.right - 2, ...taken.map(box => box.left - 8)].map(right => right - width);
  const isFree = ({left, top}) => top >= area.top - 6 && top + LABEL_HEIGHT <= area.bottom &&
    taken.every(box => Math.abs(box.top - top) >= LABEL_HEIGHT || left >= box.left + box.width || box.left >= left + width);
  for (let away = 0; away < area.bottom - area.top; away += 2) {
    for (const top of [at - LABEL_HEIGHT - 1 - away, at + 2 + away]) {
      const found = lefts.filter((left, i) => i === 0 || left >= area.left).map(left => ({left, top, width})).find(isFree);
      if (found) return found;
    }
  }
  return {left: lefts[0], top: at - LABEL_HEIGHT, width};
}

function drawLevels({ctx, chartArea: area, scales: {y}}, levels) {
  const shown = levels.filter(({value}) => value >= y.min && value <= y.max)
    .map(level => ({...level, at: sharp(y.getPixelForValue(level.value)), colour: LEVEL_COLOURS[level.kind] || '#3d4654'}))
    .sort((a, b) => b.at - a.at);
  for (const {at, colour} of shown) dashedLine(ctx, colour, [area.left, at], [area.right, at]);
  const taken = [];
  for (const {label, at, colour} of shown) {
    const box = placeLabel(ctx.measureText(label).width + 6, at, area, taken);
    taken.push(box);
    ctx.fillStyle = '#ffffffd9';
    ctx.fillRect(box.left, box.top, box.width, LABEL_HEIGHT);
    ctx.fillStyle = colour;
    ctx.fillText(label, box.left + 3, box.top + LABEL_HEIGHT / 2 + 1);
  }
}

// Badges that would touch become one.
function drawBadges({ctx, chartArea: area, width: chartWidth}, marks) {
  const groups = [];
  for (const mark of marks.sort((a, b) => a.left - b.left)) {
    groups.push({moments: [mark]});
    for (;;) {
      const group = groups[groups.length - 1];
      group.text = badgeText(group.moments);
      group.width = Math.max(ctx.measureText(group.text).width + 8, BADGE_HEIGHT);
      group.left = Math.min(group.moments[0].left - BADGE_HEIGHT / 2, chartWidth - group.width);
      const before = groups[groups.length - 2];
      if (!before || before.left + before.width < group.left) break;
      before.moments.push(...groups.pop().moments);
    }
  }
  for (const {moments, text, left, width} of groups) {
    ctx.fillStyle = MOMENT_COLOURS[moments[0].kind];
    ctx.fillRect(left, area.top - BADGE_HEIGHT - 6, width, BADGE_HEIGHT);
    ctx.fillStyle = '#fff';
    ctx.fillText(text, left + (width - ctx.measureText(text).width) / 2, area.top - BADGE_HEIGHT / 2 - 5);
  }
}

function drawMoments(chart, moments) {
  const {ctx, chartArea: area, scales: {x}} = chart;
  const pixel = time => sharp(x.getPixelForValue(Math.max(x.min, Math.min(time, x.max))));
  const marks = moments.filter(({at, until = at}) => at <= x.max && until >= x.min)
    .map(moment => ({...moment, left: pixel(moment.at)}));
  for (const {kind, at, until, left} of marks) {
    const colour = MOMENT_COLOURS[kind];
    ctx.fillStyle = `${colour}14`;
    if (until !== undefined) ctx.fillRect(left, area.top, pixel(until) - left, area.bottom - area.top);
    for (const time of [at, until].filter(each => each >= x.min && each <= x.max)) {
      dashedLine(ctx, colour, [pixel(time), area.top - 6], [pixel(time), area.bottom]);
    }
  }
  drawBadges(chart, marks);
}

function drawSkipped({ctx, chartArea: area, scales: {x}}, skipped) {
  ctx.save();
  ctx.fillStyle = SKIPPED_COLOUR;
  for (const {from, until} of skipped.filter(each => each.from < x.max && each.until > x.min)) {
    const [left, right] = [Math.max(from, x.min), Math.min(until, x.max)].map(time => x.getPixelForValue(time));
    ctx.fillRect(left, area.top, right - left, area.bottom - area.top);
  }
  ctx.restore();
}

function guidesPlugin({levels = [], moments = [], skipped = []}) {
  return {
    id: 'guides',
    beforeDraw: chart => drawSkipped(chart, skipped),
    afterDatasetsDraw(chart) {
      const {ctx} = chart;
      ctx.save();
      Object.assign(ctx, {font: `11px ${Chart.defaults.font.family}`, textAlign: 'left', textBaseline: 'middle'});
      drawMoments(chart, moments);
      drawLevels(chart, levels);
      ctx.restore();
    },
  };
}
