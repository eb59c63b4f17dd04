package gate

const RaceDetector = raceDetector
