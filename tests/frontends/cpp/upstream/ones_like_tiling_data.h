struct OnesLikeTilingData {
    uint32_t formerNum, formerLength, formerTileNum, formerTileLength, formerLastTileLength;
    uint32_t tailNum, tailLength, tailTileNum, tailTileLength, tailLastTileLength;
};
