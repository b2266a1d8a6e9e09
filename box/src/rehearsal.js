// Runs in a spare context's blank page. It leaves nothing behind but loaded fonts and a started network stack.
(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const request = fetch('http://nowhere.invalid/').catch(() => {});
  document.body.innerHTML = `<h1>Aa</h1><p>Aa <b>b</b> <i>c</i> <a href="#">d</a> <code>e</code></p>
    <p style="font-family: sans-serif">Aa <b>b</b></p><input value="a"><button>a</button><select><option>a</select>`;
  await frame();
  await frame();
  document.body.replaceChildren();
  await request;
})();
