/* global Chart, element, formatNumber, guidesPlugin */
/* exported makeChart, axisOf, tickLabels */

// For points that have `low` and `high`.
function drawIntervals(chart) {
  const {ctx, scales: {x, y}} = chart;
  ctx.save();
  ctx.lineWidth = 1.3;
  for (const dataset of chart.data.datasets) {
    ctx.strokeStyle = dataset.borderColor;
    for (const point of dataset.data.filter(each => each.high > each.low)) {
      const at = x.getPixelForValue(point.x);
      const ends = [point.low, point.high].map(value =>
        Math.max(chart.chartArea.top, Math.min(y.getPixelForValue(value), chart.chartArea.bottom)));
      ctx.beginPath();
      ctx.moveTo(at, ends[0]);
      ctx.lineTo(at, ends[1]);
      for (const end of ends) {
        ctx.moveTo(at - 4, end);
        ctx.lineTo(at + 4, end);
      }
      ctx.stroke();
    }
  }
  ctx.restore();
}

// Labels with as many digits as it takes for each to be its tick's own value.
function tickLabels(format) {
  return (value, _, ticks) => {
    const gap = ticks.length > 1 ? Math.abs(ticks[1].value - ticks[0].value) : Math.abs(value);
    return format(value, Math.max(4, 2 + Math.ceil(Math.log10(Math.abs(value) / gap)) || 0));
  };
}

function axisOf(title, more) {
  return Object.assign({
    type: 'linear',
    title: {display: true, text: title},
    grid: {color: '#eceff3', borderColor: '#9aa4b1'},
    ticks: {callback: tickLabels(formatNumber), maxTicksLimit: 7, maxRotation: 0},
  }, more);
}

// guides.js describes `levels`, `moments` and `skipped`. `padding` is room at the top.
function makeChart(frame, {label, datasets, scales, levels, moments, skipped, padding, describe}) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  Chart.defaults.color = '#3d4654';
  const canvas = element('canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', label);
  frame.append(canvas);
  return new Chart(canvas, {
    type: 'line',
    data: {datasets},
    plugins: [guidesPlugin({levels, moments, skipped}), {id: 'intervals', afterDatasetsDraw: drawIntervals}],
    options: {
      animation: false,
      parsing: false,
      maintainAspectRatio: false,
      interaction: {mode: 'nearest', axis: 'xy', intersect: false},
      layout: {padding: {top: padding || 0}},
      scales,
      plugins: {
        legend: {display: false},
        tooltip: {callbacks: {title: () => '', label: describe}},
      },
    },
  });
}
