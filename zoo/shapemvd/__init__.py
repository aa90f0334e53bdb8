"""ShapeMVD (Lun et al. 2017): depth, normal and mask maps from twelve views, fused into one surface."""
