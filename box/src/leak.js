// Ends once WebRTC has tried every way to the canary, which never answers, or has had time to.
(async () => {
  if (!globalThis.RTCPeerConnection) return;
  const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:CANARY' }] });
  const gathered = new Promise((done) => (peer.onicecandidate = ({ candidate }) => candidate || done(null)));
  peer.createDataChannel('');
  await peer.setLocalDescription();
  // On a machine with no network, it never begins to try.
  await Promise.race([gathered, new Promise((done) => setTimeout(done, 2000))]);
  peer.close();
})();
