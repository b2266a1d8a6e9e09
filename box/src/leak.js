// Ends once WebRTC has tried every way to the canary, which never answers.
(async () => {
  if (!globalThis.RTCPeerConnection) return;
  const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:CANARY' }] });
  const gathered = new Promise((done) => (peer.onicecandidate = ({ candidate }) => candidate || done(null)));
  peer.createDataChannel('');
  await peer.setLocalDescription();
  await gathered;
  peer.close();
})();
